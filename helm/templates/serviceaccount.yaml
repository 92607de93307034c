{{- if not .Values.serviceAccount.name }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "crossfoot.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "crossfoot.labels" (list . "service") | nindent 4 }}
  annotations: {{- toYaml .Values.serviceAccount.annotations | nindent 4 }}
automountServiceAccountToken: false
{{- end }}
