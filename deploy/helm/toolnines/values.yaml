image:
  # No image is published. Build deploy/Dockerfile and push it to a registry of your own.
  repository: ""
  # The chart's appVersion when empty.
  tag: ""
  pullSecrets: []

# A Secret of yours. Its keys become environment variables: TOOLNINES_ADMIN_TOKEN and the other tokens,
# TOOLNINES_CLICKHOUSE_PASSWORD, TOOLNINES_SLACK_TOKEN and so on. HTTPS_PROXY and NO_PROXY go here too, if the way out
# is through a proxy.
existingSecret: ""

# The settings file. Set publicUrl, or links in alerts will point at a pod.
settings: {}

# With no URL, one pod runs on the embedded store and keeps its data in a volume.
clickhouse:
  url: ""

# With brokers too, the consumer role runs, and a second evaluator stands by.
kafka:
  brokers: []

embedded:
  storage: 20Gi
  storageClass: ""
  resources:
    requests: { cpu: 500m, memory: 1Gi }
    limits: { memory: 2Gi }

roles:
  api:
    replicas: 2
    resources:
      requests: { cpu: "1", memory: 512Mi }
      limits: { memory: 1536Mi }
  consumer:
    replicas: 2
    resources:
      requests: { cpu: 250m, memory: 256Mi }
      limits: { memory: 1Gi }
  evaluator:
    replicas: 2
    resources:
      requests: { cpu: 250m, memory: 512Mi }
      limits: { memory: 1536Mi }

# For certificates and rule files that the settings name.
extraVolumes: []
extraVolumeMounts: []

ingress:
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

# For the Prometheus Operator. The Secret must hold one TOOLNINES_READ_TOKEN.
podMonitor:
  enabled: false
  labels: {}

nodeSelector: {}
tolerations: []
