{{- /* What the schema cannot refuse with a clear message. This renders nothing. */}}
{{- if and .Values.extraCA.configMapName .Values.extraCA.secretName }}
{{- fail "extraCA takes a configMapName or a secretName, not both" }}
{{- end }}

{{- if and .Values.gardener.enabled .Values.runnerClasses }}
{{- fail "runnerClasses cannot be used with gardener.enabled: a seed has no RunnerClasses, and each Shoot brings its own access token" }}
{{- end }}
{{- if and .Values.gardener.version (not .Values.gardener.enabled) }}
{{- fail "gardenlet is installing this chart, so set gardener.enabled to true in the registration's values" }}
{{- end }}
{{- if and .Values.gardener.version (not .Values.networkPolicy.enabled) }}
{{- fail "networkPolicy.enabled must stay true: gardenlet denies all traffic in the namespace, so no hook would be called" }}
{{- end }}

{{- with .Values.metacontroller }}
{{- if and .enabled .namespaceOverride (ne (toString .namespaceOverride) $.Release.Namespace) }}
{{- fail "metacontroller.namespaceOverride cannot be used: the role binding and the NetworkPolicy expect Metacontroller in the release's namespace" }}
{{- end }}
{{- if and .enabled (gt (int .replicas) 1) (not (include "gitlab-runner-hooks.electsLeader" $)) }}
{{- fail "metacontroller.replicas above 1 needs --leader-election in metacontroller.commandArgs, or each replica runs every controller" }}
{{- end }}
{{- end }}
