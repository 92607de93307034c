# Crossfoot with Kafka, Prometheus and Grafana, for a laptop: nothing is secured, so every port is on loopback.
# Needs Compose 2.24 or later. See docs/deployment.md.
name: crossfoot

x-crossfoot: &crossfoot
  build: .
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  restart: on-failure
  depends_on:
    kafka: {condition: service_healthy}

services:
  kafka:
    image: apache/kafka:4.4.0
    ports: ["127.0.0.1:9092:9092"]
    volumes: [kafka:/var/lib/kafka/data]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:19092"]
      interval: 15s
      timeout: 30s
      retries: 8

  # Only with `DATABASE=postgresql://postgres@postgres/postgres docker compose --profile postgres up`.
  postgres:
    image: postgres:17
    profiles: [postgres]
    volumes: [postgres:/var/lib/postgresql/data]
    environment:
      POSTGRES_HOST_AUTH_METHOD: trust # it has no port outside Compose's own network

  crossfoot:
    <<: *crossfoot
    command: [run]
    stop_grace_period: 60s
    ports: ["127.0.0.1:9464:9464"]
    volumes:
      - state:/var/lib/crossfoot
      - ${POLICY:-/dev/null}:/etc/crossfoot/policy.toml:ro # an empty policy is the default one
    environment:
      CROSSFOOT_BROKERS: kafka:19092
      CROSSFOOT_DATABASE: ${DATABASE:-}
      CROSSFOOT_CREATE_TOPICS: "true"
      CROSSFOOT_INSTANCE_ID: compose
      CROSSFOOT_POLICY: /etc/crossfoot/policy.toml
      ANTHROPIC_API_KEY: # passed on if it is set, and used only if the policy asks for a model
      ANTHROPIC_WORKSPACE_ID:

  review:
    <<: *crossfoot
    command: [review]
    ports: ["127.0.0.1:8080:8080"]
    environment:
      CROSSFOOT_BROKERS: kafka:19092
      CROSSFOOT_DATABASE: ${DATABASE:-}
      CROSSFOOT_HOST: 0.0.0.0
      CROSSFOOT_STATE_DIR: /tmp/review
      CROSSFOOT_TOKEN: ${REVIEW_TOKEN:-only-for-a-laptop}

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - prometheus:/prometheus
      - ./helm/rules:/etc/prometheus/rules:ro
    configs:
      - {source: prometheus, target: /etc/prometheus/prometheus.yml}

  grafana:
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./helm/dashboards:/etc/grafana/dashboards:ro
    configs:
      - {source: grafana-datasource, target: /etc/grafana/provisioning/datasources/prometheus.yaml}
      - {source: grafana-dashboards, target: /etc/grafana/provisioning/dashboards/crossfoot.yaml}
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/crossfoot.json

volumes:
  kafka:
  state:
  postgres:
  prometheus:

configs:
  prometheus:
    content: |
      global: {scrape_interval: 15s, evaluation_interval: 15s}
      rule_files: [rules/*.yaml]
      scrape_configs:
        - job_name: crossfoot
          static_configs:
            - {targets: ["crossfoot:9464"], labels: {namespace: compose}}
  grafana-datasource:
    content: |
      apiVersion: 1
      datasources:
        - {name: Prometheus, type: prometheus, access: proxy, url: "http://prometheus:9090", isDefault: true}
  grafana-dashboards:
    content: |
      apiVersion: 1
      providers:
        - {name: crossfoot, type: file, options: {path: /etc/grafana/dashboards}}
