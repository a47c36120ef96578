apiVersion: v1
kind: Namespace
metadata:
  name: gitlab-runner-hooks
  labels:
    pod-security.kubernetes.io/enforce: restricted
