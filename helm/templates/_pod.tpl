{{/* What the service's, the review page's and the replay's pods share. */}}

{{/* Takes (list ROOT COMPONENT). */}}
{{- define "crossfoot.podLabels" -}}
{{- merge (include "crossfoot.labels" . | fromYaml) (first .).Values.podLabels | toYaml -}}
{{- end }}

{{/* Takes (list ROOT COMPONENT). */}}
{{- define "crossfoot.pod" -}}
{{- $root := first . -}}
{{- $values := $root.Values -}}
serviceAccountName: {{ $values.serviceAccount.name | default (include "crossfoot.name" $root) }}
automountServiceAccountToken: false
{{- /* A Service named crossfoot or crossfoot-kafka would set CROSSFOOT_ variables, which are read as settings. */}}
enableServiceLinks: false
securityContext: {{- toYaml $values.podSecurityContext | nindent 2 }}
{{- with $values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $key := list "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $values $key }}
{{ toYaml (dict $key .) }}
{{- end }}
{{- end }}
{{- with $values.topologySpreadKeys }}
topologySpreadConstraints:
  {{- range . }}
  - topologyKey: {{ quote . }}
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "crossfoot.selector" $ | nindent 8 }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "crossfoot.container" -}}
{{- $image := .Values.image -}}
{{- $version := ternary (printf ":%s" ($image.tag | default .Chart.AppVersion)) (printf "@%s" $image.digest) (empty $image.digest) -}}
image: {{ print $image.repository $version | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end }}

{{- define "crossfoot.probes" -}}
startupProbe:
  httpGet: {path: /healthz, port: {{ . }}}
  periodSeconds: 2
  failureThreshold: 60
livenessProbe:
  httpGet: {path: /healthz, port: {{ . }}}
  periodSeconds: 20
  timeoutSeconds: 10
readinessProbe:
  httpGet: {path: /readyz, port: {{ . }}}
  periodSeconds: 5
  {{- if eq . "metrics" }}
  # 15 s of health. Kubernetes 1.33 ignores a parallel StatefulSet's minReadySeconds, and no version ignores this.
  successThreshold: 4
  {{- end }}
  timeoutSeconds: 5
{{- end }}

{{- define "crossfoot.volumeMounts" -}}
- {name: tmp, mountPath: /tmp}
{{- if or .Values.kafka.secretSettings .Values.schemaRegistry.secretSettings }}
- {name: secrets, mountPath: /etc/crossfoot/secrets, readOnly: true}
{{- end }}
{{- with .Values.extraVolumeMounts }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "crossfoot.volumes" -}}
- {name: tmp, emptyDir: {}}
{{- if or .Values.kafka.secretSettings .Values.schemaRegistry.secretSettings }}
- name: secrets
  projected:
    defaultMode: 288 # 0440
    sources:
      {{- range $client, $values := dict "kafka" .Values.kafka "registry" .Values.schemaRegistry }}
      {{- range $setting, $secret := $values.secretSettings }}
      - secret:
          name: {{ quote $secret.name }}
          items:
            - {key: {{ quote $secret.key }}, path: {{ $client }}/{{ $setting }}}
      {{- end }}
      {{- end }}
{{- end }}
{{- with .Values.extraVolumes }}
{{ toYaml . }}
{{- end }}
{{- end }}
