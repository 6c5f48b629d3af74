apiVersion: v1
kind: Service
metadata:
  name: {{ include "toolnines.name" . }}
  labels: {{- include "toolnines.selector" . | nindent 4 }}
spec:
  selector:
    {{- include "toolnines.selector" . | nindent 4 }}
    app.kubernetes.io/component: {{ if .Values.clickhouse.url }}api{{ else }}all{{ end }}
  ports:
    - { name: http, port: 4318, targetPort: http }
    - { name: grpc, port: 4317, targetPort: grpc, appProtocol: kubernetes.io/h2c }
