# The platform team's part: the access token, the defaults and who may have which runners.
# Give the token the scope api:
#   kubectl -n gitlab-runner-hooks create secret generic gitlab-access --from-literal=token=glpat-...
#   kubectl -n gitlab-runner-hooks label secret gitlab-access class.gitlab.k8s.alekc.dev/team=
apiVersion: gitlab.k8s.alekc.dev/v1beta2
kind: RunnerClass
metadata:
  name: team
spec:
  gitlab_instance_url: https://gitlab.example.com
  access_token:
    secret_key_ref: { name: gitlab-access }
  defaults:
    concurrent: 10
    executor_config:
      image: alpine:3.22
      cpu_request: 500m
  allowed_fields: [concurrent, limit, environment, executor_config.image, executor_config.memory_limit]
  tenants:
    - namespaces: ["*"]
      groups: ["teams/{namespace}"]
      projects: ["teams/{namespace}/**"]
      tags: ["{namespace}", "{namespace}_*"]
      untagged: true
    - namespaces: [platform]
      instance: true
      tags: ["*"]
