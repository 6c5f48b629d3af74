# One process on its embedded store, with Prometheus and Grafana. From this folder: docker compose up -d
name: toolnines

services:
  toolnines:
    extends: { file: compose.parts.yaml, service: toolnines }
    ports: ["${BIND_ADDRESS:-127.0.0.1}:4317-4318:4317-4318"]
    volumes:
      - data:/data
  prometheus:
    extends: { file: compose.parts.yaml, service: prometheus }
  grafana:
    extends: { file: compose.parts.yaml, service: grafana }

secrets:
  toolnines_read_token: { environment: TOOLNINES_READ_TOKEN }

volumes:
  data:
  prometheus:
  grafana:
