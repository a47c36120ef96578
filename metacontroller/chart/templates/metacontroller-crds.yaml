{{- /*
gardenlet ignores crds/, so it gets the dependency's CRDs from here. Helm installs crds/ and would refuse to make them a
second time. Only gardenlet sets gardener.version.
*/}}
{{- if and .Values.gardener.version .Values.metacontroller.enabled }}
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
