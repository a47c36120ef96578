{{- $metacontroller := .Values.metacontroller }}
{{- /* With rbac.create the dependency makes a role and a binding of the same name. */}}
{{- if and $metacontroller.enabled (not $metacontroller.rbac.create) }}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" $metacontroller.serviceAccount.name "namespace" .Release.Namespace) }}
{{- $file := ternary "files/gardener/cluster-role.yaml" "files/cluster-role.yaml" .Values.gardener.enabled }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gitlab-runner-hooks-metacontroller
rules: {{- (.Files.Get $file | fromYaml).rules | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gitlab-runner-hooks-metacontroller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: gitlab-runner-hooks-metacontroller
subjects: {{ toJson $subjects }}
{{- if or .Values.gardener.enabled (include "gitlab-runner-hooks.electsLeader" .) }}
---
# For Gardener's heartbeat and for leader election. The Leases of other namespaces are others' locks.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gitlab-runner-hooks-metacontroller
  namespace: {{ quote .Release.Namespace }}
rules:
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gitlab-runner-hooks-metacontroller
  namespace: {{ quote .Release.Namespace }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: gitlab-runner-hooks-metacontroller
subjects: {{ toJson $subjects }}
{{- end }}
{{- end }}
