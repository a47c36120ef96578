# A cache in Google Cloud Storage, reached through workload identity, so there is no key to keep.
apiVersion: gitlab.k8s.alekc.dev/v1beta2
kind: Runner
metadata:
  name: cache-gcs
spec:
  gitlab_instance_url: https://gitlab.example.com
  authentication:
    token:
      secret_key_ref:
        name: runner-token
  executor_config:
    image: alpine:3.22
  cache:
    type: gcs
    shared: true
    gcs:
      bucket_name: runner-cache
  runner_service_account:
    annotations:
      iam.gke.io/gcp-service-account: runner-cache@example-project.iam.gserviceaccount.com
