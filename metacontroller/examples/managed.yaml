# The service creates this runner in GitLab, and deletes it there when you delete the object.
# It needs an access token with the api or create_runner scope:
#   kubectl create secret generic gitlab-access --from-literal=token=glpat-...
apiVersion: gitlab.k8s.alekc.dev/v1beta2
kind: Runner
metadata:
  name: managed
spec:
  gitlab_instance_url: https://gitlab.example.com
  concurrent: 4
  authentication:
    access_token:
      secret_key_ref:
        name: gitlab-access
    create_options:
      runner_type: project_type
      project_id: 7
      tag_list: [kubernetes]
  executor_config:
    image: alpine:3.22
