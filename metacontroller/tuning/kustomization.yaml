# For a kustomization that installs Metacontroller, whose defaults allow 5 API requests a second.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: { kind: StatefulSet, name: metacontroller }
    patch: |
      - { op: add, path: /spec/template/spec/containers/0/args/-, value: --workers=32 }
      - { op: add, path: /spec/template/spec/containers/0/args/-, value: --client-go-qps=500 }
      - { op: add, path: /spec/template/spec/containers/0/args/-, value: --client-go-burst=1000 }
      - { op: add, path: /spec/template/spec/containers/0/args/-, value: --zap-log-level=info }
