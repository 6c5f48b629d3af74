# What compose.yaml and compose.scaled.yaml have in common. It is not started by itself.
services:
  toolnines:
    image: toolnines
    build: { context: .., dockerfile: deploy/Dockerfile }
    restart: unless-stopped
    stop_grace_period: 30s
    environment:
      TOOLNINES_CONFIG: /etc/toolnines/toolnines.yaml
      TOOLNINES_ADMIN_TOKEN: ${TOOLNINES_ADMIN_TOKEN:?set it in deploy/.env}
      TOOLNINES_INGEST_TOKEN: ${TOOLNINES_INGEST_TOKEN:?set it in deploy/.env}
      TOOLNINES_READ_TOKEN: ${TOOLNINES_READ_TOKEN:?set it in deploy/.env}
      TOOLNINES_PUBLIC_URL: ${TOOLNINES_PUBLIC_URL:-http://localhost:4318}
      TOOLNINES_HEARTBEAT_URL: ${TOOLNINES_HEARTBEAT_URL:-}
      TOOLNINES_SLACK_TOKEN: ${TOOLNINES_SLACK_TOKEN:-}
      TOOLNINES_SLACK_CHANNEL: ${TOOLNINES_SLACK_CHANNEL:-}
      TOOLNINES_GITHUB_TOKEN: ${TOOLNINES_GITHUB_TOKEN:-}
      TOOLNINES_GITHUB_REPO: ${TOOLNINES_GITHUB_REPO:-}
      # Not the shell's own HTTPS_PROXY, which often names a loopback address that a container cannot reach.
      https_proxy: ${OUTGOING_PROXY:-}
      http_proxy: ${OUTGOING_PROXY:-}
      no_proxy: ${OUTGOING_NO_PROXY:-}
    volumes:
      - ./toolnines.yaml:/etc/toolnines/toolnines.yaml:ro

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    secrets: [toolnines_read_token]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:13.2.4
    restart: unless-stopped
    ports: ["${BIND_ADDRESS:-127.0.0.1}:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_ADMIN_PASSWORD:?set it in deploy/.env}
    volumes:
      - ../dashboards/provisioning/dashboards.yaml:/etc/grafana/provisioning/dashboards/toolnines.yaml:ro
      - ../dashboards/provisioning/prometheus.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
      - ../dashboards/prometheus:/etc/grafana/toolnines/prometheus:ro
      - grafana:/var/lib/grafana
