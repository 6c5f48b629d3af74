# For /etc/grafana/provisioning/datasources.
apiVersion: 1
datasources:
  - name: toolnines Prometheus
    uid: toolnines-prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    jsonData: { timeInterval: 15s }
