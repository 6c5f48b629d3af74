{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "toolnines.name" . }}
  labels: {{ toJson .Values.podMonitor.labels }}
spec:
  selector:
    matchLabels: {{- include "toolnines.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      # The metrics have `service` and `environment` labels of their own.
      honorLabels: true
      authorization:
        credentials: { name: {{ quote .Values.existingSecret }}, key: TOOLNINES_READ_TOKEN }
{{- end }}
