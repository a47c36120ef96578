# A cache in an S3-compatible store. Leave out both keys to use the manager's own identity on AWS.
#   kubectl create secret generic cache-keys --from-literal=access-key=... --from-literal=secret-key=...
apiVersion: gitlab.k8s.alekc.dev/v1beta2
kind: Runner
metadata:
  name: cache-s3
spec:
  gitlab_instance_url: https://gitlab.example.com
  authentication:
    token:
      secret_key_ref:
        name: runner-token
  executor_config:
    image: alpine:3.22
  cache:
    type: s3
    path: ci
    shared: true
    s3:
      server_address: s3.example.com
      bucket_name: runner-cache
      bucket_location: eu-west-1
      access_key:
        secret_key_ref: { name: cache-keys, key: access-key }
      secret_key:
        secret_key_ref: { name: cache-keys, key: secret-key }
