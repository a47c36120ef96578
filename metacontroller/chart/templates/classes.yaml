{{- /*
Helm cannot map a kind whose CRD is in the same release, so until the cluster serves it a class is a hook. The hook has
Helm's ownership metadata, which lets the next upgrade adopt it as a plain resource. It must not stay a hook: each
upgrade would delete it and make it again. A rollback to the first revision deletes the plain resource, so the hook runs
then too.
*/}}
{{- $isServed := .Capabilities.APIVersions.Has "gitlab.k8s.alekc.dev/v1beta2/RunnerClass" }}
{{- range $name, $class := .Values.runnerClasses }}
{{- $labels := deepCopy ($class.labels | default dict) }}
{{- $annotations := deepCopy ($class.annotations | default dict) }}
{{- if not $isServed }}
{{- $_ := set $labels "app.kubernetes.io/managed-by" "Helm" }}
{{- $_ := set $annotations "meta.helm.sh/release-name" $.Release.Name }}
{{- $_ := set $annotations "meta.helm.sh/release-namespace" $.Release.Namespace }}
{{- $_ := set $annotations "helm.sh/hook" "post-install,post-upgrade,post-rollback" }}
{{- end }}
---
apiVersion: gitlab.k8s.alekc.dev/v1beta2
kind: RunnerClass
metadata:
  name: {{ toJson $name }}
  {{- with $labels }}
  labels: {{ toJson . }}
  {{- end }}
  {{- with $annotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- /* As JSON, since Helm trims the end of a document, and with it the end of a block of text. */}}
spec: {{- toPrettyJson $class.spec | nindent 2 }}
{{- end }}
