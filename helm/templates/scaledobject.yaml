{{- $scaling := .Values.autoscaling }}
{{- $topics := .Values.topics }}
{{- if $scaling.enabled }}
{{- if gt (int $scaling.minReplicas) (int $scaling.maxReplicas) }}
{{- fail "autoscaling.minReplicas is above autoscaling.maxReplicas" }}
{{- end }}
{{- if and $topics.create (gt (int $scaling.maxReplicas) (int $topics.partitions)) }}
{{- fail "autoscaling.maxReplicas is above topics.partitions, and a replica without a partition does nothing" }}
{{- end }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ include "crossfoot.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "crossfoot.labels" (list . "service") | nindent 4 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: {{ include "crossfoot.name" . }}}
  minReplicaCount: {{ $scaling.minReplicas }}
  maxReplicaCount: {{ $scaling.maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Each change moves partitions, whose books the new owner must first restore.
        scaleUp: {stabilizationWindowSeconds: 120}
        scaleDown: {stabilizationWindowSeconds: 900}
  triggers:
    - type: kafka
      {{- $metadata := dict
        "bootstrapServers" .Values.kafka.brokers
        "consumerGroup" (printf "%s.check" $topics.prefix)
        "topic" ($topics.names.extractions | default (printf "%s.extractions" $topics.prefix))
        "lagThreshold" (toJson $scaling.lagPerReplica)
        "offsetResetPolicy" "earliest"
      }}
      metadata: {{- mergeOverwrite $metadata $scaling.triggerMetadata | toYaml | nindent 8 }}
      {{- with $scaling.triggerAuthentication }}
      authenticationRef: {name: {{ quote . }}}
      {{- end }}
{{- end }}
