# Registers the extension with gardener-operator. Apply it to the garden's runtime cluster.
apiVersion: operator.gardener.cloud/v1alpha1
kind: Extension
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
    extension:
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
