{{- if .Values.gardener.enabled }}
{{- include "gitlab-runner-hooks.controllers" (list . "files/gardener/decorators.yaml") }}
{{- else }}
{{- include "gitlab-runner-hooks.controllers" (list . "files/controllers.yaml") }}
{{- include "gitlab-runner-hooks.controllers" (list . "files/decorators.yaml") }}
{{- end }}
