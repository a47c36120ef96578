# For a kustomization that installs Metacontroller, whose own role allows everything. These rules cover this
# project's controllers only: add what your other controllers need, and leases if you turn on --leader-election.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: cluster-role.yaml
