{{- if not .Values.clickhouse.url }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "toolnines.name" . }}
  labels: {{- include "toolnines.selector" . | nindent 4 }}
spec:
  serviceName: {{ include "toolnines.name" . }}
  replicas: 1
  selector:
    matchLabels:
      {{- include "toolnines.selector" . | nindent 6 }}
      app.kubernetes.io/component: all
  template:
    {{- include "toolnines.pod" (dict "root" . "role" "all" "resources" .Values.embedded.resources) | nindent 4 }}
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.embedded.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources: { requests: { storage: {{ quote .Values.embedded.storage }} } }
{{- end }}
