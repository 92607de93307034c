{{/* Values, turned into Crossfoot's settings. */}}

{{/* Takes a dict of variables and leaves out the empty ones. Kubernetes reads $$ as $, and $(NAME) as a variable. */}}
{{- define "crossfoot.env" -}}
{{- range $name, $value := . }}
{{- $text := ternary $value (toJson $value) (kindIs "string" $value) }}
{{- if $text }}
- name: {{ $name }}
  value: {{ replace "$" "$$" $text | toJson }}
{{- end }}
{{- end }}
{{- end }}

{{- define "crossfoot.connectionEnv" -}}
{{- $names := list -}}
{{- range $role, $name := .Values.topics.names -}}
{{- $names = append $names (printf "%s=%s" $role $name) -}}
{{- end -}}
{{- $env := dict
  "CROSSFOOT_BROKERS" (required "set kafka.brokers to Kafka's host:port" .Values.kafka.brokers)
  "CROSSFOOT_TOPIC_PREFIX" .Values.topics.prefix
  "CROSSFOOT_TOPIC" (join " " $names)
  "CROSSFOOT_MSK_IAM" .Values.kafka.mskIamRegion
  "CROSSFOOT_SCHEMA_REGISTRY" .Values.schemaRegistry.url
-}}
{{- range $client, $values := dict "kafka" .Values.kafka "registry" .Values.schemaRegistry -}}
{{- range $setting, $value := $values.settings -}}
{{- if regexMatch "(password|passphrase|secret|token|user\\.info|key\\.pem)$" $setting -}}
{{- fail (printf "%s would be readable in the pod's spec: give it under secretSettings" $setting) -}}
{{- end -}}
{{- $_ := set $env (printf "CROSSFOOT_%s_%s" $client $setting | upper | replace "." "_") $value -}}
{{- end -}}
{{- range $setting, $_ := $values.secretSettings -}}
{{- if hasKey $values.settings $setting -}}
{{- fail (printf "%s is in both settings and secretSettings" $setting) -}}
{{- end -}}
{{- $suffix := ternary "" "_FILE" (hasSuffix ".location" $setting) -}}
{{- $variable := printf "CROSSFOOT_%s_%s%s" $client $setting $suffix | upper | replace "." "_" -}}
{{- $_ := set $env $variable (printf "/etc/crossfoot/secrets/%s/%s" $client $setting) -}}
{{- end -}}
{{- end -}}
{{- include "crossfoot.env" $env -}}
{{- with .Values.database }}
- name: CROSSFOOT_DATABASE
  valueFrom:
    secretKeyRef: {{- toYaml . | nindent 6 }}
{{- end }}
{{- with .Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/*
Takes values that have `policy` and `policyToml`, and gives the file's text.
Helm 3 reads every number of a values file as a float, and 900.0 would give the policy another digest than 900.
*/}}
{{- define "crossfoot.policy" -}}
{{- if and .policy .policyToml -}}
{{- fail "give a policy as policy or as policyToml, not as both" -}}
{{- end -}}
{{- $text := trimPrefix "\ufeff" .policyToml -}}
{{- with (fromToml $text).Error -}}
{{- fail (print "policyToml is not valid TOML: " .) -}}
{{- end -}}
{{- $text | default (regexReplaceAll "(?m)( = -?[0-9]+)\\.0$" (toToml .policy) "${1}") -}}
{{- end }}
