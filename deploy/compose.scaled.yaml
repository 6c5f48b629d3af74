# The three roles on Kafka and a ClickHouse server, all on one machine. From this folder:
# docker compose -f compose.scaled.yaml up -d
name: toolnines-scaled

x-role: &role
  extends: { file: compose.parts.yaml, service: toolnines }
  depends_on:
    clickhouse: { condition: service_healthy }
    kafka: { condition: service_healthy }
  environment:
    TOOLNINES_CLICKHOUSE_URL: http://toolnines@clickhouse:8123/toolnines
    TOOLNINES_CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?set it in deploy/.env}
    TOOLNINES_KAFKA_BROKERS: kafka:19092
  # Prometheus finds every process under this one name.
  networks: { default: { aliases: [toolnines] } }

services:
  api:
    <<: *role
    command: [serve, --role, api]
    ports: ["${BIND_ADDRESS:-127.0.0.1}:4317-4318:4317-4318"]
  consumer:
    <<: *role
    command: [serve, --role, consumer]
    deploy: { replicas: 2 }
  evaluator:
    <<: *role
    command: [serve, --role, evaluator]
    deploy: { replicas: 2 }

  clickhouse:
    image: clickhouse/clickhouse-server:26.8
    restart: unless-stopped
    environment:
      CLICKHOUSE_USER: toolnines
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?set it in deploy/.env}
      CLICKHOUSE_GRAFANA_PASSWORD: ${CLICKHOUSE_GRAFANA_PASSWORD:?set it in deploy/.env}
    ulimits: { nofile: 262144 }
    volumes:
      - ./clickhouse/grafana-user.xml:/etc/clickhouse-server/users.d/grafana-user.xml:ro
      - clickhouse:/var/lib/clickhouse
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:8123/ping"]
      interval: 5s
      retries: 24

  kafka:
    image: apache/kafka:4.3.1
    restart: unless-stopped
    # It asks for no password, so it is published on loopback whatever BIND_ADDRESS says.
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: IN://:19092,OUT://:9092,CTL://:9093
      KAFKA_ADVERTISED_LISTENERS: IN://kafka:19092,OUT://localhost:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: IN:PLAINTEXT,OUT:PLAINTEXT,CTL:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: IN
      KAFKA_CONTROLLER_LISTENER_NAMES: CTL
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      # With one broker there is no replica, so an acknowledgement must mean the disk.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 15s
      timeout: 15s
      retries: 8

  prometheus:
    extends: { file: compose.parts.yaml, service: prometheus }
  grafana:
    extends: { file: compose.parts.yaml, service: grafana }
    environment:
      GF_PLUGINS_PREINSTALL_SYNC: grafana-clickhouse-datasource
      CLICKHOUSE_GRAFANA_PASSWORD: ${CLICKHOUSE_GRAFANA_PASSWORD:?set it in deploy/.env}
    volumes:
      - ../dashboards/provisioning/clickhouse.yaml:/etc/grafana/provisioning/datasources/clickhouse.yaml:ro
      - ../dashboards/clickhouse:/etc/grafana/toolnines/clickhouse:ro

secrets:
  toolnines_read_token: { environment: TOOLNINES_READ_TOKEN }

volumes:
  clickhouse:
  kafka:
  prometheus:
  grafana:
