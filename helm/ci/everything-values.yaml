image:
  repository: registry.example.com/finance/crossfoot
  pullSecrets: [registry]
kafka:
  brokers: kafka-0.example.com:9093,kafka-1.example.com:9093
  settings:
    security.protocol: SASL_SSL
    sasl.mechanism: SCRAM-SHA-512
    sasl.username: crossfoot
    consumer.fetch.max.bytes: 52428800
  secretSettings:
    sasl.password: {name: kafka-user, key: password}
    ssl.ca.location: {name: kafka-ca, key: ca.crt}
schemaRegistry:
  url: https://registry.example.com
  secretSettings:
    basic.auth.user.info: {name: schema-registry, key: user-info}
topics:
  prefix: eu
  names: {accept: ledger.in, extractions: ocr.out}
  create: true
policy:
  tolerance: {EUR: "0.05"}
  second_pass: {mode: risky}
anthropic:
  apiKey: {name: anthropic, key: api-key}
autoscaling:
  enabled: true
  triggerAuthentication: kafka
  triggerMetadata: {tls: enable}
review:
  enabled: true
  publicUrl: https://review.example.com
  token: {name: review, key: token}
  ingress: {enabled: true, className: traefik, tlsSecret: review-tls}
replay:
  enabled: true
  since: 30d
monitoring:
  serviceMonitor: {enabled: true, labels: {release: kube-prometheus-stack}}
  rules:
    enabled: true
    labels: {release: kube-prometheus-stack}
    alertLabels: {team: payables}
    runbookUrl: https://wiki.example.com/crossfoot/runbook
  dashboard: {enabled: true}
networkPolicy:
  enabled: true
  metricsFrom:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
  reviewFrom:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress}}
  egress:
    - ports: [{port: 9093}, {port: 443}]
podLabels: {team: payables}
nodeSelector: {kubernetes.io/os: linux}
tolerations:
  - {key: dedicated, value: finance, effect: NoSchedule}
