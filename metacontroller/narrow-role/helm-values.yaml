# The rules of cluster-role.yaml as values for Metacontroller's Helm chart. A test keeps the two equal.
clusterRole:
  rules:
    - apiGroups: [metacontroller.k8s.io]
      resources: [compositecontrollers, decoratorcontrollers, controllerrevisions]
      verbs: [get, list, watch]
    - { apiGroups: [""], resources: [events], verbs: [create, patch] }
    - { apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch] }
    - { apiGroups: [gitlab.k8s.alekc.dev], resources: [runners, multirunners], verbs: [get, list, watch, update] }
    - { apiGroups: [gitlab.k8s.alekc.dev], resources: [runners/status, multirunners/status], verbs: [update] }
    - { apiGroups: [gitlab.k8s.alekc.dev], resources: [runnerclasses], verbs: [get, list, watch] }
    - { apiGroups: [gitlab.k8s.alekc.dev], resources: [runnerclasses/status], verbs: [update] }
    - { apiGroups: [gitlab.k8s.alekc.dev], resources: [runners/finalizers, multirunners/finalizers], verbs: [update] }
    - { apiGroups: [""], resources: [namespaces/finalizers], verbs: [update] }
    - { apiGroups: [""], resources: [namespaces], verbs: [get, list, watch] }
    - apiGroups: [""]
      resources: [secrets, configmaps, serviceaccounts]
      verbs: [get, list, watch, create, update, delete]
    - apiGroups: [apps]
      resources: [deployments]
      verbs: [get, list, watch, create, update, delete]
    - apiGroups: [rbac.authorization.k8s.io]
      resources: [rolebindings]
      verbs: [get, list, watch, create, update, delete]
    - apiGroups: [policy]
      resources: [poddisruptionbudgets]
      verbs: [get, list, watch, create, update, delete]
    - apiGroups: [networking.k8s.io]
      resources: [networkpolicies]
      verbs: [get, list, watch, create, update, delete]
    - apiGroups: [rbac.authorization.k8s.io]
      resources: [clusterroles]
      resourceNames: [gitlab-runner-hooks-executor, gitlab-runner-hooks-pdb]
      verbs: [bind]
