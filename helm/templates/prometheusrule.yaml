{{- $settings := .Values.monitoring.rules }}
{{- if $settings.enabled }}
{{- $text := print (.Files.Get "rules/recording.yaml") (.Files.Get "rules/alerts.yaml" | replace "\ngroups:\n" "\n") }}

{{- /* The operator names the job after the Service. Without this, two releases would record each other's series. */}}
{{- $name := include "crossfoot.name" . }}
{{- $text = replace "job=\"crossfoot\"" (printf "job=%q, namespace=%q" $name .Release.Namespace) $text }}
{{- range $key, $value := $settings.thresholds }}
{{- $text = regexReplaceAll (printf "(?m)[0-9.]+ # %s$" $key) $text (printf "%s # %s" (toJson $value) $key) }}
{{- end }}
{{- with $settings.runbookUrl }}
{{- $text = replace "runbook: docs/runbook.md" (print "runbook_url: " .) $text }}
{{- end }}

{{- $groups := (fromYaml $text).groups }}
{{- range $group := $groups }}
{{- $kept := list }}
{{- range $group.rules }}
{{- if .alert }}
{{- $_ := mergeOverwrite .labels $settings.alertLabels }}
{{- end }}
{{- if not (has .alert $settings.disabledAlerts) }}
{{- $kept = append $kept . }}
{{- end }}
{{- end }}
{{- $_ := set $group "rules" $kept }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "crossfoot.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  {{- $labels := include "crossfoot.labels" (list . "monitoring") | fromYaml }}
  labels: {{- merge $labels $settings.labels | toYaml | nindent 4 }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}
