{{- $policy := include "crossfoot.policy" .Values }}
{{- $pass := dig "second_pass" dict (fromToml $policy) }}
{{- $modes := list (dig "mode" "off" $pass) (dig "revision" "mode" "off" $pass) (dig "critic" "mode" "off" $pass) }}
{{- $keyIsGiven := not (empty .Values.anthropic.apiKey) }}
{{- range .Values.extraEnv }}
{{- $keyIsGiven = or $keyIsGiven (eq .name "ANTHROPIC_API_KEY") }}
{{- end }}
{{- if and (without $modes "off") (not $keyIsGiven) }}
{{- fail "the policy asks for a model: set anthropic.apiKey to a Secret's name and key" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "crossfoot.name" . }}-policy
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "crossfoot.labels" (list . "service") | nindent 4 }}
data: {{- dict "policy.toml" $policy | toYaml | nindent 2 }}
