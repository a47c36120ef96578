# Needs the Prometheus Operator's CRDs. docs/monitoring.md explains the alerts.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - pod-monitors.yaml
  - rules.yaml
configMapGenerator:
  - name: gitlab-runner-hooks-dashboard
    namespace: gitlab-runner-hooks
    files:
      - gitlab-runner-hooks.json=dashboard.json
    options:
      disableNameSuffixHash: true
      labels:
        grafana_dashboard: "1"
