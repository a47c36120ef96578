apiVersion: v1
kind: Service
metadata:
  name: gitlab-runner-hooks
  namespace: {{ quote .Release.Namespace }}
spec:
  selector:
    app.kubernetes.io/name: gitlab-runner-hooks
  ports:
    - { name: hooks, port: 8080, targetPort: hooks }
