{{- if .Values.monitoring.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "crossfoot.name" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  {{- $labels := include "crossfoot.labels" (list . "monitoring") | fromYaml }}
  labels: {{- merge $labels .Values.monitoring.dashboard.labels | toYaml | nindent 4 }}
  annotations: {{- toYaml .Values.monitoring.dashboard.annotations | nindent 4 }}
data: {{- (.Files.Glob "dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
