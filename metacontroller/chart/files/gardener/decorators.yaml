# The controllers of a Gardener seed. The chart installs them with gardener.enabled; see docs/gardener.md.
# Labels the Extensions of our type. It must have no finalize hook, or every Extension would get a finalizer.
apiVersion: metacontroller.k8s.io/v1alpha1
kind: DecoratorController
metadata:
  name: gitlab-runner-hooks-claim
spec:
  resources:
    - { apiVersion: extensions.gardener.cloud/v1alpha1, resource: extensions, ignoreStatusChanges: true }
  hooks:
    sync:
      version: v2
      webhook:
        url: http://gitlab-runner-hooks.gitlab-runner-hooks.svc:8080/extension/claim
  endpointConfigs:
    - host: gitlab-runner-hooks.gitlab-runner-hooks.svc:8080
      authorization:
        type: Bearer
        secretRef: { namespace: gitlab-runner-hooks, name: gitlab-runner-hooks-token, key: token }
---
# No ignoreStatusChanges here: a sync that meets a conflict is not retried, and relies on the next event.
# The name is part of the finalizer, so renaming it strands the Extensions that carry it.
apiVersion: metacontroller.k8s.io/v1alpha1
kind: DecoratorController
metadata:
  name: gitlab-runner-hooks-extension
spec:
  resources:
    - apiVersion: extensions.gardener.cloud/v1alpha1
      resource: extensions
      labelSelector:
        matchLabels:
          gitlab.k8s.alekc.dev/extension: "true"
  attachments:
    - { apiVersion: v1, resource: secrets, updateStrategy: { method: InPlace } }
    - { apiVersion: resources.gardener.cloud/v1alpha1, resource: managedresources, updateStrategy: { method: InPlace } }
  hooks:
    sync:
      version: v2
      webhook:
        url: http://gitlab-runner-hooks.gitlab-runner-hooks.svc:8080/extension/sync
    finalize:
      version: v2
      webhook:
        url: http://gitlab-runner-hooks.gitlab-runner-hooks.svc:8080/extension/finalize
    customize:
      version: v2
      webhook:
        url: http://gitlab-runner-hooks.gitlab-runner-hooks.svc:8080/extension/customize
  endpointConfigs:
    - host: gitlab-runner-hooks.gitlab-runner-hooks.svc:8080
      authorization:
        type: Bearer
        secretRef: { namespace: gitlab-runner-hooks, name: gitlab-runner-hooks-token, key: token }
---
# Renews the Lease by which gardenlet knows that the health conditions are current.
apiVersion: metacontroller.k8s.io/v1alpha1
kind: DecoratorController
metadata:
  name: gitlab-runner-hooks-heartbeat
spec:
  resources:
    - apiVersion: v1
      resource: configmaps
      labelSelector:
        matchLabels:
          gitlab.k8s.alekc.dev/heartbeat: "true"
  attachments:
    - { apiVersion: coordination.k8s.io/v1, resource: leases, updateStrategy: { method: InPlace } }
  hooks:
    sync:
      version: v2
      webhook:
        url: http://gitlab-runner-hooks.gitlab-runner-hooks.svc:8080/extension/heartbeat
  endpointConfigs:
    - host: gitlab-runner-hooks.gitlab-runner-hooks.svc:8080
      authorization:
        type: Bearer
        secretRef: { namespace: gitlab-runner-hooks, name: gitlab-runner-hooks-token, key: token }
