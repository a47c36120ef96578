{{- if .Values.gardener.enabled }}
# The parent of the Lease gardener-extension-heartbeat, since Metacontroller makes nothing without one.
apiVersion: v1
kind: ConfigMap
metadata:
  name: gitlab-runner-hooks-heartbeat
  namespace: {{ quote .Release.Namespace }}
  labels:
    gitlab.k8s.alekc.dev/heartbeat: "true"
{{- end }}
