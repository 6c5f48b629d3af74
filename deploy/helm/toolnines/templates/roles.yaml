{{- if .Values.clickhouse.url }}
{{- range $role, $own := .Values.roles }}
{{- if or $.Values.kafka.brokers (ne $role "consumer") }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "toolnines.name" $ }}-{{ $role }}
  labels: {{- include "toolnines.selector" $ | nindent 4 }}
spec:
  {{- if and (eq $role "evaluator") (not $.Values.kafka.brokers) }}
  # Kafka is what chooses among evaluators, so without it there must never be two.
  replicas: 1
  strategy: { type: Recreate }
  {{- else }}
  replicas: {{ $own.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "toolnines.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template:
    {{- include "toolnines.pod" (dict "root" $ "role" $role "resources" $own.resources) | nindent 4 }}
{{- end }}
{{- end }}
{{- end }}
