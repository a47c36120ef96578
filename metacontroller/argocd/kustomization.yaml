# For a kustomization that installs Argo CD. docs/gitops.md has the other ways.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: argocd-cm.yaml
