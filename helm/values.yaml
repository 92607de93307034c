# docs/deployment.md has examples. Only kafka.brokers is required. Unknown keys are refused.

image:
  repository: crossfoot # none is published: build the Dockerfile and push it to your own registry
  tag: "" # by default, the chart's appVersion
  digest: "" # wins over the tag
  pullPolicy: IfNotPresent
  pullSecrets: [] # names

kafka:
  brokers: "" # host:port, with commas between
  # librdkafka settings, such as security.protocol: SASL_SSL.
  settings: {}
  # Settings from existing Secrets, such as sasl.password: {name: kafka-user, key: password}.
  # One whose name ends in .location is given the file's path, any other its contents.
  secretSettings: {}
  mskIamRegion: "" # to sign in to Amazon MSK with the IAM role of the service account

# The Secret that holds the address of a PostgreSQL database for the books. With it, no pod has a state volume.
database: {} # {name: SECRET, key: KEY}

schemaRegistry:
  url: ""
  # Settings of Confluent's client, given as those of Kafka are.
  settings: {}
  secretSettings: {}

topics:
  prefix: crossfoot
  names: {} # by role, such as accept: ledger.in
  create: false # make those that are missing
  partitions: 6 # of topics that are made; it cannot be changed later
  replicationFactor: -1 # of those; -1 is the cluster's default

# The policy, as values or as the text of its file (--set-file policyToml=policy.toml). A change rolls the pods.
policy: {}
policyToml: ""

# For a policy that asks for a model.
anthropic:
  apiKey: {} # {name: SECRET, key: KEY}
  baseUrl: ""
  workspaceId: "" # for a key that is not scoped to a workspace

format: avro # or json
timeZone: UTC # when the daily metrics start again
logLevel: info
listenAddress: 0.0.0.0 # "::" on an IPv6 cluster

replicas: 2
resources:
  requests: {cpu: 500m, memory: 512Mi}
  limits: {memory: 1Gi}

# Without a database, each replica's cache of the journal. Without a volume it is rebuilt whenever a pod is replaced.
# Kubernetes lets none of these change after the installation.
persistence:
  enabled: true
  size: 5Gi # holds about 800,000 documents: see docs/measurements.md
  storageClass: "" # the cluster's default

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# Needs KEDA. Scales on the lag of the extractions topic, in place of `replicas`.
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 6
  lagPerReplica: 5000
  triggerAuthentication: "" # the name of KEDA's own credentials for Kafka
  triggerMetadata: {} # further settings of KEDA's Kafka scaler, such as tls: enable

review:
  enabled: false
  replicas: 1
  publicUrl: "" # as reviewers type it; without it, only a port-forward to localhost is served
  # Reviewers are let in by one of these: a shared token, the tokens of an access file, or a proxy's header.
  token: {} # {name: SECRET, key: KEY}
  access: {} # the same, of the access file, which also gives roles to a proxy's people and groups
  authHeader: ""
  groupsHeader: ""
  originalOrigins: [] # from which a source_url is shown, such as https://scans.example.com
  trustedProxies: [] # the CIDRs that may set the header; by default loopback, for a sidecar
  sidecars: [] # containers
  servicePort: 8080 # the port in the pod that the Service leads to; a sidecar's, if there is one
  ingress:
    enabled: false # for the host of publicUrl
    className: ""
    annotations: {}
    tlsSecret: ""
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}

# A Job that judges history again. Its report is its log.
replay:
  enabled: false
  policy: {} # by default, the service's
  policyToml: ""
  since: "" # a date, a time, or an age such as 30d
  until: ""
  tenants: []
  suppliers: []
  apply: false # book the open reviews that now pass
  appliedBy: "" # for the journal; by default, the Job's name
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {memory: 1Gi}

# The first two need the Prometheus Operator, and the labels on which your Prometheus selects, such as `release`.
monitoring:
  serviceMonitor:
    enabled: false
    labels: {}
    interval: 30s
  rules:
    enabled: false
    labels: {}
    alertLabels: {} # added to every alert, for routing
    disabledAlerts: []
    runbookUrl: "" # where you publish docs/runbook.md
    thresholds: {} # by name; docs/runbook.md has each with its default
  dashboard:
    enabled: false # a ConfigMap for Grafana's sidecar
    labels: {grafana_dashboard: "1"}
    annotations: {}

# Nothing may connect to the pods but the peers listed here.
networkPolicy:
  enabled: false
  metricsFrom: []
  reviewFrom: []
  egress: [] # rules; if there are any, the pods can reach only these and DNS

# The rest applies to every pod. No pod is given a token for the Kubernetes API.
serviceAccount:
  name: "" # an existing one; by default the chart makes its own
  annotations: {}
podLabels: {}
podAnnotations: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadKeys: [kubernetes.io/hostname]
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
fullnameOverride: ""
