# Kubernetes fills the Secret with a token of an account that has no rights. The service and Metacontroller
# use it as their shared bearer token, so that nobody has to make one up.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gitlab-runner-hooks
  namespace: {{ quote .Release.Namespace }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: gitlab-runner-hooks-token
  namespace: {{ quote .Release.Namespace }}
  annotations:
    kubernetes.io/service-account.name: gitlab-runner-hooks
    {{- if .Values.gardener.enabled }}
    # gardener-resource-manager then only creates the Secret. Each update of its own would empty it.
    resources.gardener.cloud/ignore: "true"
    {{- end }}
