apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "toolnines.name" . }}
  labels: {{- include "toolnines.selector" . | nindent 4 }}
data:
  toolnines.yaml: {{ toJson .Values.settings | quote }}
