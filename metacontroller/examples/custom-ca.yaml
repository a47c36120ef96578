# A GitLab under a sub-path, with a certificate from a private CA. Both the service and the manager trust it.
#   kubectl create configmap gitlab-ca --from-file=ca.crt
apiVersion: gitlab.k8s.alekc.dev/v1beta2
kind: Runner
metadata:
  name: custom-ca
spec:
  gitlab_instance_url: https://tools.example.com/gitlab
  caCertificate:
    configMapKeyRef:
      name: gitlab-ca
  authentication:
    access_token:
      secret_key_ref:
        name: gitlab-access
    create_options:
      runner_type: instance_type
  executor_config:
    image: alpine:3.22
