{{- if and .Values.gardener.enabled .Values.metacontroller.enabled .Values.networkPolicy.enabled }}
# A seed denies all traffic of a pod without Gardener's network labels, and Metacontroller's chart can set no label.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gitlab-runner-hooks-metacontroller
  namespace: {{ quote .Release.Namespace }}
spec:
  podSelector: {{ include "gitlab-runner-hooks.metacontrollerSelector" . }}
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: gitlab-runner-hooks
      ports:
        - { protocol: TCP, port: 8080 }
    # DNS, which may be a cache on the node. Gardener's CoreDNS listens on 8053.
    - ports:
        - { protocol: UDP, port: 53 }
        - { protocol: TCP, port: 53 }
        - { protocol: UDP, port: 8053 }
        - { protocol: TCP, port: 8053 }
    {{- range .Values.gardener.apiServerEgress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
