{{- $review := .Values.review }}
{{- $component := list . "review" }}
{{- if $review.enabled }}
{{- if eq (empty $review.token) (empty (or $review.authHeader $review.access)) }}
{{- fail "the review page books invoices: set exactly one of review.token and review.authHeader, or review.access without a token" }}
{{- end }}
{{- if and $review.authHeader (not $review.trustedProxies) (not $review.sidecars) }}
{{- fail "review.authHeader needs a proxy to set it: give review.trustedProxies or review.sidecars" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "crossfoot.name" . }}-review
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "crossfoot.labels" (list . "review") | nindent 4 }}
spec:
  replicas: {{ $review.replicas }}
  selector:
    matchLabels: {{- include "crossfoot.selector" $component | nindent 6 }}
  template:
    metadata:
      labels: {{- include "crossfoot.podLabels" $component | nindent 8 }}
      annotations: {{- toYaml .Values.podAnnotations | nindent 8 }}
    spec:
      {{- include "crossfoot.pod" $component | nindent 6 }}
      containers:
        - name: review
          {{- include "crossfoot.container" . | nindent 10 }}
          args: [review]
          env:
            {{- with $review.token }}
            - name: CROSSFOOT_TOKEN
              valueFrom:
                secretKeyRef: {{- toYaml . | nindent 18 }}
            {{- end }}
            {{- include "crossfoot.env" (dict
              "CROSSFOOT_HOST" .Values.listenAddress
              "CROSSFOOT_PORT" 8080
              "CROSSFOOT_STATE_DIR" "/var/lib/crossfoot"
              "CROSSFOOT_LOG_LEVEL" .Values.logLevel
              "CROSSFOOT_PUBLIC_URL" $review.publicUrl
              "CROSSFOOT_AUTH_HEADER" $review.authHeader
              "CROSSFOOT_GROUPS_HEADER" $review.groupsHeader
              "CROSSFOOT_ACCESS" (ternary "" "/etc/crossfoot/access/access.toml" (empty $review.access))
              "CROSSFOOT_ORIGINAL_ORIGIN" (join " " $review.originalOrigins)
              "CROSSFOOT_TRUSTED_PROXY" (join " " $review.trustedProxies)
            ) | trim | nindent 12 }}
            {{- include "crossfoot.connectionEnv" . | trim | nindent 12 }}
          ports:
            - {name: review, containerPort: 8080}
          {{- include "crossfoot.probes" "review" | nindent 10 }}
          resources: {{- toYaml $review.resources | nindent 12 }}
          volumeMounts:
            {{- if not .Values.database }}
            - {name: state, mountPath: /var/lib/crossfoot}
            {{- end }}
            {{- if $review.access }}
            - {name: access, mountPath: /etc/crossfoot/access, readOnly: true}
            {{- end }}
            {{- include "crossfoot.volumeMounts" . | nindent 12 }}
        {{- with $review.sidecars }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      volumes:
        {{- if not .Values.database }}
        - {name: state, emptyDir: {}}
        {{- end }}
        {{- with $review.access }}
        - name: access
          secret: {secretName: {{ quote .name }}, defaultMode: 288, items: [{key: {{ quote .key }}, path: access.toml}]}
        {{- end }}
        {{- include "crossfoot.volumes" . | nindent 8 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "crossfoot.name" . }}-review
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "crossfoot.labels" (list . "review") | nindent 4 }}
spec:
  selector: {{- include "crossfoot.selector" $component | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: {{ $review.servicePort }}}
{{- if $review.ingress.enabled }}
{{- $url := required "review.ingress needs review.publicUrl" $review.publicUrl | urlParse }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "crossfoot.name" . }}-review
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "crossfoot.labels" (list . "review") | nindent 4 }}
  annotations: {{- toYaml $review.ingress.annotations | nindent 4 }}
spec:
  {{- with $review.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $review.ingress.tlsSecret }}
  tls:
    - {secretName: {{ quote . }}, hosts: [{{ quote $url.hostname }}]}
  {{- end }}
  rules:
    - host: {{ quote $url.hostname }}
      http:
        paths:
          - path: {{ $url.path | default "/" | quote }}
            pathType: Prefix
            backend:
              service: {name: {{ include "crossfoot.name" . }}-review, port: {name: http}}
{{- end }}
{{- end }}
