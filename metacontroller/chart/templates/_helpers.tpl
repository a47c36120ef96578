{{/*
Names are fixed, and the same as the kustomization's. A cluster has room for one release only, since a controller's name
is part of its finalizer.
*/}}

{{- define "gitlab-runner-hooks.image" -}}
{{- $repository := required "image.repository is required: build the image from the Dockerfile, push it, and add --set image.repository=REGISTRY/gitlab-runner-hooks" .Values.image.repository -}}
{{ $repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}{{ with .Values.image.digest }}@{{ . }}{{ end }}
{{- end }}

{{- define "gitlab-runner-hooks.config" -}}
{{- $config := .Files.Get "files/config.yaml" | fromYaml -}}
{{- $_ := set $config "classNamespace" .Release.Namespace -}}
{{- range $key, $value := .Values.settings }}{{ $_ := set $config $key $value }}{{ end -}}
{{- if .Values.tls.secretName -}}
{{- $_ := set $config.server.webhooks "tls" (dict "serverCertDir" "/etc/gitlab-runner-hooks/tls") -}}
{{- end -}}
{{ toYaml $config }}
{{- end }}

{{- define "gitlab-runner-hooks.metacontrollerSelector" -}}
{{- $labels := dict "app.kubernetes.io/name" .Values.metacontroller.nameOverride "app.kubernetes.io/instance" .Release.Name -}}
{{ dict "matchLabels" $labels | toJson }}
{{- end }}

{{/* Empty unless it does. */}}
{{- define "gitlab-runner-hooks.electsLeader" -}}
{{- range .Values.metacontroller.commandArgs }}{{ regexFind "^--?leader-election(=true)?$" . }}{{ end -}}
{{- end }}

{{/* Takes the root and a file of controllers, and points each at this release's service. */}}
{{- define "gitlab-runner-hooks.controllers" -}}
{{- $root := index . 0 -}}
{{- $namespace := $root.Release.Namespace -}}
{{- $tls := $root.Values.tls -}}
{{- $host := printf "gitlab-runner-hooks.%s.svc:8080" $namespace -}}
{{- range $root.Files.Get (index . 1) | splitList "\n---\n" -}}
{{- $controller := fromYaml . -}}
{{- $_ := set $controller.metadata "labels" (dict "app.kubernetes.io/part-of" "gitlab-runner-hooks") -}}
{{- range $controller.spec.hooks -}}
{{- $_ := set .webhook "url" (printf "%s://%s%s" (ternary "http" "https" (empty $tls.secretName)) $host (urlParse .webhook.url).path) -}}
{{- end -}}
{{- $endpoint := first $controller.spec.endpointConfigs -}}
{{- $_ := set $endpoint "host" $host -}}
{{- $_ := set $endpoint.authorization.secretRef "namespace" $namespace -}}
{{- with $tls.secretName -}}
{{- $_ := set $endpoint "caBundle" (dict "secretRef" (dict "namespace" $namespace "name" . "key" $tls.caKey)) -}}
{{- end }}
---
{{ toYaml $controller }}
{{- end -}}
{{- end }}
