{{- if .Values.monitoring.enabled }}
{{- range concat (.Files.Get "files/pod-monitors.yaml" | splitList "\n---\n") (list (.Files.Get "files/rules.yaml")) }}
{{- $object := fromYaml . }}
{{- $_ := set $object.metadata "namespace" $.Release.Namespace }}
{{- with $.Values.monitoring.labels }}{{ $_ := set $object.metadata "labels" . }}{{ end }}
---
{{ toYaml $object }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: gitlab-runner-hooks-dashboard
  namespace: {{ quote .Release.Namespace }}
  labels:
    grafana_dashboard: "1"
data:
  gitlab-runner-hooks.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
