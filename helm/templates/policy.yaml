{{- $policy := include "crossfoot.policy" .Values }}
{{- $mode := dig "second_pass" "mode" "off" (fromToml $policy) }}
{{- $keyIsGiven := not (empty .Values.anthropic.apiKey) }}
{{- range .Values.extraEnv }}
{{- $keyIsGiven = or $keyIsGiven (hasPrefix "ANTHROPIC_" .name) }}
{{- end }}
{{- if and (has $mode (list "risky" "all")) (not $keyIsGiven) }}
{{- fail "the policy asks for a second pass: set anthropic.apiKey to a Secret's name and key" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "crossfoot.name" . }}-policy
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "crossfoot.labels" (list . "service") | nindent 4 }}
data: {{- dict "policy.toml" $policy | toYaml | nindent 2 }}
