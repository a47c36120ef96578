# Runs a runner that you made in GitLab yourself. The service never calls GitLab for it.
#   kubectl create secret generic runner-token --from-literal=token=glrt-...
apiVersion: gitlab.k8s.alekc.dev/v1beta2
kind: Runner
metadata:
  name: bring-your-own
spec:
  gitlab_instance_url: https://gitlab.example.com
  authentication:
    token:
      secret_key_ref:
        name: runner-token
  executor_config:
    image: alpine:3.22
