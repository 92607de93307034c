{{- $name := include "crossfoot.name" . }}
{{- $component := list . "service" }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "crossfoot.labels" $component | nindent 4 }}
spec:
  serviceName: {{ $name }}
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  # With ordered pods, a rollback would wait for ever on the broken pod that it is meant to replace.
  podManagementPolicy: Parallel
  # A pod that fails on its first documents stops the rollout too: see also the readiness probe.
  minReadySeconds: 15
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Retain}
  selector:
    matchLabels: {{- include "crossfoot.selector" $component | nindent 6 }}
  template:
    metadata:
      labels: {{- include "crossfoot.podLabels" $component | nindent 8 }}
      {{- $checksum := dict "checksum/policy" (include "crossfoot.policy" .Values | sha256sum) }}
      annotations: {{- merge $checksum .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "crossfoot.pod" $component | nindent 6 }}
      terminationGracePeriodSeconds: 60
      containers:
        - name: crossfoot
          {{- include "crossfoot.container" . | nindent 10 }}
          args: [run]
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            # It names the transactional ids, so a pod that comes back fences the one that it replaces.
            - name: CROSSFOOT_INSTANCE_ID
              value: {{ .Release.Namespace }}.$(POD_NAME)
            {{- with .Values.anthropic.apiKey }}
            - name: ANTHROPIC_API_KEY
              valueFrom:
                secretKeyRef: {{- toYaml . | nindent 18 }}
            {{- end }}
            {{- include "crossfoot.env" (dict
              "ANTHROPIC_BASE_URL" .Values.anthropic.baseUrl
              "ANTHROPIC_WORKSPACE_ID" .Values.anthropic.workspaceId
              "CROSSFOOT_POLICY" "/etc/crossfoot/policy/policy.toml"
              "CROSSFOOT_STATE_DIR" "/var/lib/crossfoot"
              "CROSSFOOT_METRICS_HOST" .Values.listenAddress
              "CROSSFOOT_METRICS_PORT" 9464
              "CROSSFOOT_FORMAT" .Values.format
              "CROSSFOOT_TIME_ZONE" .Values.timeZone
              "CROSSFOOT_LOG_LEVEL" .Values.logLevel
              "CROSSFOOT_CREATE_TOPICS" .Values.topics.create
              "CROSSFOOT_PARTITIONS" .Values.topics.partitions
              "CROSSFOOT_REPLICATION_FACTOR" .Values.topics.replicationFactor
            ) | trim | nindent 12 }}
            {{- include "crossfoot.connectionEnv" . | trim | nindent 12 }}
          ports:
            - {name: metrics, containerPort: 9464}
          {{- include "crossfoot.probes" "metrics" | nindent 10 }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            {{- if not .Values.database }}
            - {name: state, mountPath: /var/lib/crossfoot}
            {{- end }}
            - {name: policy, mountPath: /etc/crossfoot/policy, readOnly: true}
            {{- include "crossfoot.volumeMounts" . | nindent 12 }}
      volumes:
        {{- if not (or .Values.persistence.enabled .Values.database) }}
        - {name: state, emptyDir: {sizeLimit: {{ .Values.persistence.size }}}}
        {{- end }}
        - {name: policy, configMap: {name: {{ $name }}-policy}}
        {{- include "crossfoot.volumes" . | nindent 8 }}
  {{- if and .Values.persistence.enabled (not .Values.database) }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ .Values.persistence.size }}}
  {{- end }}
