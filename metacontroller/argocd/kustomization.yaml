# For a kustomization that installs Argo CD. docs/install.md has another way.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: argocd-cm.yaml
