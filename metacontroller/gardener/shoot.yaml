# A Shoot with one runner, whose jobs run in its namespace gitlab-runner-jobs. Copy `resources` and `extensions` into
# your own Shoot; the rest depends on your landscape. The access token stays out of the shoot:
#   kubectl -n garden-ci create secret generic gitlab-access --from-literal=token=glpat-...
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata:
  name: builds
  namespace: garden-ci
spec:
  resources:
    - name: gitlab-access
      resourceRef: { apiVersion: v1, kind: Secret, name: gitlab-access }
  extensions:
    - type: gitlab-runner
      providerConfig:
        apiVersion: gitlab.k8s.alekc.dev/v1beta2
        kind: Runner
        spec:
          gitlab_instance_url: https://gitlab.com
          concurrent: 4
          authentication:
            access_token:
              # The Secret's own name, as in resourceRef above.
              secret_key_ref:
                name: gitlab-access
            create_options:
              runner_type: project_type
              project_id: 7
              tag_list: [kubernetes]
          executor_config:
            image: alpine:3.22
  cloudProfile:
    name: local
  credentialsBindingName: local
  region: local
  networking:
    type: calico
    nodes: 10.0.0.0/16
  provider:
    type: local
    workers:
      - name: jobs
        machine:
          type: local
        minimum: 1
        maximum: 3
