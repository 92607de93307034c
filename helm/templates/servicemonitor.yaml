{{- if .Values.monitoring.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "crossfoot.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  {{- $labels := include "crossfoot.labels" (list . "monitoring") | fromYaml }}
  labels: {{- merge $labels .Values.monitoring.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "crossfoot.selector" (list . "service") | nindent 6 }}
  endpoints:
    - {port: metrics, interval: {{ .Values.monitoring.serviceMonitor.interval }}}
{{- end }}
