apiVersion: v2
name: gitlab-runner-hooks
description: GitLab CI runners on Kubernetes, as stateless Metacontroller hooks
type: application
version: 0.1.0
appVersion: v0.1.0
dependencies:
  - name: metacontroller-helm
    alias: metacontroller
    version: 4.17.2
    repository: oci://ghcr.io/metacontroller
    condition: metacontroller.enabled
