{{/* At most 45 characters: Kubernetes limits a StatefulSet's name to 52, and a replay Job's name adds 16. */}}
{{- define "crossfoot.name" -}}
{{- $name := ternary .Release.Name (printf "%s-crossfoot" .Release.Name) (contains "crossfoot" .Release.Name) -}}
{{- if gt (len $name) 45 -}}
{{- $name = printf "%s-%s" (trunc 38 $name | trimSuffix "-") (sha256sum $name | trunc 6) -}}
{{- end -}}
{{- .Values.fullnameOverride | default $name -}}
{{- end }}

{{/* This and the labels take (list ROOT COMPONENT). Selectors are immutable, so they hold no version. */}}
{{- define "crossfoot.selector" -}}
app.kubernetes.io/name: crossfoot
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "crossfoot.labels" -}}
{{- $root := first . -}}
{{ include "crossfoot.selector" . }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_" }}
{{- end }}
