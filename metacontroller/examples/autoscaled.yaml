# Two to five managers, spread over zones. Remove runner_replicas once the object exists, or each apply resets it.
apiVersion: gitlab.k8s.alekc.dev/v1beta2
kind: Runner
metadata:
  name: autoscaled
spec:
  gitlab_instance_url: https://gitlab.example.com
  concurrent: 50
  authentication:
    token:
      secret_key_ref:
        name: runner-token
  executor_config:
    image: alpine:3.22
  runner_replicas: 2
  runner_topology_spread_constraints:
    - maxSkew: 1
      topologyKey: topology.kubernetes.io/zone
      whenUnsatisfiable: ScheduleAnyway
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: autoscaled
spec:
  scaleTargetRef:
    apiVersion: gitlab.k8s.alekc.dev/v1beta2
    kind: Runner
    name: autoscaled
  minReplicas: 2
  maxReplicas: 5
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 80 }
