# An edit of create_options updates this runner, so it keeps its id and its project assignments, and changes made
# in GitLab are undone. The access token needs the api scope.
apiVersion: gitlab.k8s.alekc.dev/v1beta2
kind: Runner
metadata:
  name: in-place
spec:
  gitlab_instance_url: https://gitlab.example.com
  authentication:
    update_strategy: InPlace
    access_token:
      secret_key_ref:
        name: gitlab-access
    create_options:
      runner_type: project_type
      project_id: 7
      description: Deploys to production
      tag_list: [deploy]
      run_untagged: false
      access_level: ref_protected
      maximum_timeout: 1800
  executor_config:
    image: alpine:3.22
