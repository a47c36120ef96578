# A team's part. The URL, the access token and the defaults are those of class.yaml.
apiVersion: gitlab.k8s.alekc.dev/v1beta2
kind: Runner
metadata:
  name: build
  namespace: payments
spec:
  class_name: team
  authentication:
    create_options:
      runner_type: group_type
      group_path: teams/payments
      tag_list: [payments]
