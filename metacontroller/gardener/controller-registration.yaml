# What gardener-operator makes of extension.yaml, for a landscape without it. Apply it to the garden cluster.
apiVersion: core.gardener.cloud/v1
kind: ControllerDeployment
metadata:
  name: gitlab-runner
helm:
  ociRepository:
    ref: registry.example.com/charts/gitlab-runner-hooks:0.1.0
  values:
    gardener:
      enabled: true
    # A released chart has its image filled in, and needs no such value.
    image:
      repository: registry.example.com/gitlab-runner-hooks
    settings:
      # The seed calls these on behalf of any shoot's owner.
      allowedGitLabURLs: ["https://gitlab.com"]
    # For a GitLab or a proxy at a private address:
    # podLabels: { networking.gardener.cloud/to-private-networks: allowed }
    metacontroller:
      priorityClassName: gardener-system-900
---
apiVersion: core.gardener.cloud/v1beta1
kind: ControllerRegistration
metadata:
  name: gitlab-runner
  annotations:
    security.gardener.cloud/pod-security-enforce: restricted
spec:
  resources:
    - kind: Extension
      type: gitlab-runner
      clusterCompatibility: [shoot]
      # With the default, a bad providerConfig would hold up the shoot's VPN and workers.
      lifecycle:
        reconcile: AfterWorker
  deployment:
    deploymentRefs:
      - name: gitlab-runner
