# For /etc/grafana/provisioning/datasources. deploy/clickhouse/grafana-user.xml makes the user.
apiVersion: 1
datasources:
  - name: toolnines ClickHouse
    uid: toolnines-clickhouse
    type: grafana-clickhouse-datasource
    jsonData: { host: clickhouse, port: 8123, protocol: http, username: grafana, defaultDatabase: toolnines }
    secureJsonData:
      password: $CLICKHOUSE_GRAFANA_PASSWORD
