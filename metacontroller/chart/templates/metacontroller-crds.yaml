{{- /*
gardenlet ignores crds/ and tells a chart of no API, so it gets the dependency's CRDs from here. Helm has installed them
by the time it renders this, and would refuse to make them a second time.
*/}}
{{- $isServed := .Capabilities.APIVersions.Has "metacontroller.k8s.io/v1alpha1" }}
{{- if and .Values.gardener.enabled .Values.metacontroller.enabled (not $isServed) }}
{{- range $_, $file := .Subcharts.metacontroller.Files.Glob "crds/*.yaml" }}
{{- range toString $file | splitList "\n---\n" }}
{{- with fromYaml . }}
{{- /* Another Metacontroller of the seed may rely on them. */}}
{{- $_ := merge .metadata (dict "annotations" (dict "resources.gardener.cloud/keep-object" "true")) }}
---
{{ toYaml . }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
