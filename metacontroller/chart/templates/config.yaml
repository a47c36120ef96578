apiVersion: v1
kind: ConfigMap
metadata:
  name: gitlab-runner-hooks
  namespace: {{ quote .Release.Namespace }}
data:
  config.yaml: |
    {{- include "gitlab-runner-hooks.config" . | nindent 4 }}
