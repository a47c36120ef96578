# A cache in Azure Blob Storage. Leave out account_key to use the manager's own identity.
#   kubectl create secret generic azure-storage --from-literal=account-key=...
apiVersion: gitlab.k8s.alekc.dev/v1beta2
kind: Runner
metadata:
  name: cache-azure
spec:
  gitlab_instance_url: https://gitlab.example.com
  authentication:
    token:
      secret_key_ref:
        name: runner-token
  executor_config:
    image: alpine:3.22
  cache:
    type: azure
    shared: true
    azure:
      account_name: examplecache
      container_name: runner-cache
      account_key:
        secret_key_ref: { name: azure-storage, key: account-key }
