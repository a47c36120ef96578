{{- if .Values.networkPolicy.enabled }}
# CI jobs share the cluster with the service. Only Metacontroller may reach the hooks.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gitlab-runner-hooks
  namespace: {{ quote .Release.Namespace }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: gitlab-runner-hooks
  policyTypes: [Ingress]
  ingress:
    {{- if .Values.networkPolicy.hookPeers }}
    - from: {{ toJson .Values.networkPolicy.hookPeers }}
    {{- else if .Values.metacontroller.enabled }}
    - from:
        - podSelector: {{ include "gitlab-runner-hooks.metacontrollerSelector" . }}
    {{- else }}
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: metacontroller
    {{- end }}
      ports:
        - { protocol: TCP, port: 8080 }
    {{- /* A rule with an empty `from` would admit everyone. */}}
    {{- with .Values.networkPolicy.metricsPeers }}
    - from: {{ toJson . }}
      ports:
        - { protocol: TCP, port: 8081 }
    {{- end }}
{{- end }}
