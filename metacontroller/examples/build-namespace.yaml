# Job pods run in ci-jobs, away from this namespace's Secrets. That namespace must exist, and the service must
# allow it: --allowed-build-namespaces=ci-jobs, or buildNamespaces in its configuration file.
apiVersion: gitlab.k8s.alekc.dev/v1beta2
kind: Runner
metadata:
  name: build-namespace
spec:
  gitlab_instance_url: https://gitlab.example.com
  authentication:
    token:
      secret_key_ref:
        name: runner-token
  executor_config:
    image: alpine:3.22
    namespace: ci-jobs
