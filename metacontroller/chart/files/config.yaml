# docs/configuration.md lists every key.
apiVersion: config.gitlab.k8s.alekc.dev/v1alpha1
kind: OperatorConfiguration
logLevel: info
logFormat: json
server:
  webhooks:
    bindAddress: "0.0.0.0"
    port: 8080
  # Ports of their own, so that the NetworkPolicy can open them without opening the hooks.
  healthProbes:
    port: 8081
  metrics:
    port: 8081
controllers:
  runner:
    syncPeriod: 10m
