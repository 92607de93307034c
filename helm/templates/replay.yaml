{{- $replay := .Values.replay }}
{{- $component := list . "replay" }}
{{- if $replay.enabled }}
{{- $policy := include "crossfoot.policy" $replay | default (include "crossfoot.policy" .Values) }}
{{- $args := list "replay" "--policy=/etc/crossfoot/policy/policy.toml" "--json" }}
{{- with $replay.since }}{{ $args = append $args (print "--since=" .) }}{{ end }}
{{- with $replay.until }}{{ $args = append $args (print "--until=" .) }}{{ end }}
{{- range $replay.tenants }}{{ $args = append $args (print "--tenant=" .) }}{{ end }}
{{- range $replay.suppliers }}{{ $args = append $args (print "--supplier=" .) }}{{ end }}
{{- /* A Job cannot be changed, so other values make another Job. */}}
{{- $digest := list .Values .Chart.Version .Chart.AppVersion | toJson | sha256sum | trunc 8 }}
{{- $name := printf "%s-replay-%s" (include "crossfoot.name" .) $digest }}
{{- if $replay.apply }}{{ $args = concat $args (list "--apply" (print "--applied-by=" ($replay.appliedBy | default $name))) }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "crossfoot.labels" $component | nindent 4 }}
data: {{- dict "policy.toml" $policy | toYaml | nindent 2 }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "crossfoot.labels" $component | nindent 4 }}
spec:
  backoffLimit: 2
  template:
    metadata:
      labels: {{- include "crossfoot.podLabels" $component | nindent 8 }}
      annotations: {{- toYaml .Values.podAnnotations | nindent 8 }}
    spec:
      {{- include "crossfoot.pod" $component | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: replay
          {{- include "crossfoot.container" . | nindent 10 }}
          args: {{ toJson $args | replace "$" "$$" }}
          env: {{- include "crossfoot.connectionEnv" . | trim | nindent 12 }}
          resources: {{- toYaml $replay.resources | nindent 12 }}
          volumeMounts:
            - {name: policy, mountPath: /etc/crossfoot/policy, readOnly: true}
            {{- include "crossfoot.volumeMounts" . | nindent 12 }}
      volumes:
        - {name: policy, configMap: {name: {{ $name }}}}
        {{- include "crossfoot.volumes" . | nindent 8 }}
{{- end }}
