# For /etc/grafana/provisioning/dashboards. Put the clickhouse or prometheus folder, or both, under this path.
apiVersion: 1
providers:
  - name: toolnines
    type: file
    options: { path: /etc/grafana/toolnines, foldersFromFilesStructure: true }
