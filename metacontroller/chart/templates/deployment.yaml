{{- $ca := .Values.extraCA }}
{{- $hasCA := or $ca.configMapName $ca.secretName }}
{{- $env := list }}
{{- range $name, $value := dict "HTTP_PROXY" .Values.proxy.httpProxy "HTTPS_PROXY" .Values.proxy.httpsProxy "NO_PROXY" .Values.proxy.noProxy }}
{{- /* The kubelet expands $(NAME) and reads $$ as $. */}}
{{- with $value }}{{ $env = append $env (dict "name" $name "value" (replace "$" "$$" .)) }}{{ end }}
{{- end }}
{{- if $hasCA }}
{{- $env = append $env (dict "name" "NODE_EXTRA_CA_CERTS" "value" "/etc/gitlab-runner-hooks/ca/ca.crt") }}
{{- end }}
{{- $selector := dict "app.kubernetes.io/name" "gitlab-runner-hooks" }}
{{- $checksum := dict "checksum/config" (include "gitlab-runner-hooks.config" . | sha256sum) }}
{{- $labels := merge (dict) $selector .Values.podLabels }}
{{- $placement := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" "hostAliases" }}
{{- if .Values.gardener.enabled }}
{{- /* A shoot's owner picks the URL that this pod calls, so private networks are left to the operator's podLabels. */}}
{{- $_ := merge $labels (dict "networking.gardener.cloud/to-dns" "allowed" "networking.gardener.cloud/to-public-networks" "allowed") }}
{{- $_ := set $placement "priorityClassName" (.Values.priorityClassName | default "gardener-system-900") }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gitlab-runner-hooks
  namespace: {{ quote .Release.Namespace }}
  labels: {{ toJson $selector }}
spec:
  # One is enough: runners keep working while the service is away.
  replicas: 1
  selector:
    matchLabels: {{ toJson $selector }}
  template:
    metadata:
      labels: {{ toJson $labels }}
      annotations: {{ merge (dict) $checksum .Values.podAnnotations | toJson }}
    spec:
      serviceAccountName: gitlab-runner-hooks
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      {{- range $field, $value := $placement }}
      {{- with $value }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
        - name: hooks
          image: {{ include "gitlab-runner-hooks.image" . | toJson }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --config=/etc/gitlab-runner-hooks/config/config.yaml
            - --token-file=/etc/gitlab-runner-hooks/token/token
            {{- if .Values.gardener.enabled }}
            - --gardener
            {{- end }}
          {{- with concat $env .Values.env }}
          env: {{ toJson . }}
          {{- end }}
          ports:
            - { name: hooks, containerPort: 8080 }
            - { name: metrics, containerPort: 8081 }
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: config, mountPath: /etc/gitlab-runner-hooks/config, readOnly: true }
            - { name: token, mountPath: /etc/gitlab-runner-hooks/token, readOnly: true }
            {{- if .Values.tls.secretName }}
            - { name: tls, mountPath: /etc/gitlab-runner-hooks/tls, readOnly: true }
            {{- end }}
            {{- if $hasCA }}
            - { name: ca, mountPath: /etc/gitlab-runner-hooks/ca, readOnly: true }
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: gitlab-runner-hooks
        # Naming the key makes the pod wait until Kubernetes has filled it in.
        - name: token
          secret:
            secretName: gitlab-runner-hooks-token
            items:
              - { key: token, path: token }
        {{- with .Values.tls.secretName }}
        - name: tls
          secret:
            secretName: {{ toJson . }}
        {{- end }}
        {{- if $hasCA }}
        - name: ca
          {{- with $ca.secretName }}
          secret:
            secretName: {{ toJson . }}
          {{- else }}
          configMap:
            name: {{ toJson $ca.configMapName }}
          {{- end }}
            items:
              - { key: {{ toJson $ca.key }}, path: ca.crt }
        {{- end }}
