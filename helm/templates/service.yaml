apiVersion: v1
kind: Service
metadata:
  name: {{ include "crossfoot.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "crossfoot.labels" (list . "service") | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "crossfoot.selector" (list . "service") | nindent 4 }}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
