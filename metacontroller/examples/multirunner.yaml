# Three runners served by one manager pod: two managed, one of your own.
# The Secrets are those of managed.yaml and bring-your-own.yaml.
apiVersion: gitlab.k8s.alekc.dev/v1beta2
kind: MultiRunner
metadata:
  name: fleet
spec:
  gitlab_instance_url: https://gitlab.example.com
  concurrent: 12
  entries:
    - name: small
      authentication:
        access_token:
          secret_key_ref: { name: gitlab-access }
        create_options:
          runner_type: group_type
          group_id: 12
          tag_list: [small]
      executor_config:
        image: alpine:3.22
        cpu_request: 250m
        memory_limit: 1Gi
    - name: large
      limit: 2
      authentication:
        access_token:
          secret_key_ref: { name: gitlab-access }
        create_options:
          runner_type: group_type
          group_id: 12
          tag_list: [large]
          run_untagged: false
      executor_config:
        image: alpine:3.22
        cpu_request: "4"
        memory_limit: 16Gi
    - name: arm
      authentication:
        token:
          secret_key_ref: { name: runner-token }
      executor_config:
        image: alpine:3.22
        node_selector:
          kubernetes.io/arch: arm64
