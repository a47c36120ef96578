{{- if .Values.metacontroller.enabled }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gitlab-runner-hooks-metacontroller
rules: {{- (.Files.Get "files/cluster-role.yaml" | fromYaml).rules | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gitlab-runner-hooks-metacontroller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: gitlab-runner-hooks-metacontroller
subjects:
  - kind: ServiceAccount
    name: {{ toJson .Values.metacontroller.serviceAccount.name }}
    namespace: {{ quote .Release.Namespace }}
{{- end }}
