{{- $settings := .Values.networkPolicy }}
{{- if $settings.enabled }}
{{- $doors := dict "service" (dict "from" $settings.metricsFrom "port" 9464) "replay" dict }}
{{- if .Values.review.enabled }}
{{- $_ := set $doors "review" (dict "from" $settings.reviewFrom "port" .Values.review.servicePort) }}
{{- end }}
{{- if and .Values.monitoring.serviceMonitor.enabled (not $settings.metricsFrom) }}
{{- fail "the network policy would shut Prometheus out: set networkPolicy.metricsFrom" }}
{{- end }}
{{- if and .Values.review.enabled .Values.review.ingress.enabled (not $settings.reviewFrom) }}
{{- fail "the network policy would shut the ingress controller out: set networkPolicy.reviewFrom" }}
{{- end }}
{{- /* The replay's is always there, because its Job may be made apart from the release. */}}
{{- range $component, $door := $doors }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "crossfoot.name" $ }}-{{ $component }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "crossfoot.labels" (list $ $component) | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "crossfoot.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress{{ if $settings.egress }}, Egress{{ end }}]
  {{- with $door.from }}
  ingress:
    - ports: [{port: {{ $door.port }}}]
      from: {{- toYaml . | nindent 8 }}
  {{- end }}
  {{- with $settings.egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
