# Values for Metacontroller's Helm chart. Helm replaces a list whole, so the chart's own flags are repeated.
commandArgs:
  - --zap-log-level=info
  - --discovery-interval=20s
  - --cache-flush-interval=30m
  - --health-probe-bind-address=:8081
  - --workers=32
  - --client-go-qps=500
  - --client-go-burst=1000
