{{- define "toolnines.name" -}}
{{- ternary .Release.Name (printf "%s-toolnines" .Release.Name) (contains "toolnines" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "toolnines.selector" -}}
app.kubernetes.io/name: toolnines
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* The pod of one role, or of "all". Takes a dict of root, role and resources. */}}
{{- define "toolnines.pod" -}}
{{- $values := .root.Values -}}
metadata:
  labels:
    {{- include "toolnines.selector" .root | nindent 4 }}
    app.kubernetes.io/component: {{ .role }}
  annotations:
    checksum/settings: {{ toYaml $values.settings | sha256sum | quote }}
spec:
  # A Service named toolnines would otherwise fill the environment with TOOLNINES_ variables.
  enableServiceLinks: false
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: 60
  securityContext:
    runAsNonRoot: true
    fsGroup: 1000
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: { type: RuntimeDefault }
  imagePullSecrets: {{ toJson $values.image.pullSecrets }}
  nodeSelector: {{ toJson $values.nodeSelector }}
  tolerations: {{ toJson $values.tolerations }}
  containers:
    - name: toolnines
      image: {{ printf "%s:%s" (required "Set image.repository to where you pushed the image" $values.image.repository) (toString (default .root.Chart.AppVersion $values.image.tag)) | quote }}
      args: [serve, --config, /etc/toolnines/toolnines.yaml{{ if ne .role "all" }}, --role, {{ .role }}{{ end }}]
      env:
        - { name: TOOLNINES_CLICKHOUSE_URL, value: {{ $values.clickhouse.url | quote }} }
        - { name: TOOLNINES_KAFKA_BROKERS, value: {{ join "," $values.kafka.brokers | quote }} }
      envFrom:
        - secretRef:
            name: {{ required "Set existingSecret to a Secret that holds TOOLNINES_ADMIN_TOKEN" $values.existingSecret | quote }}
      ports:
        - { name: http, containerPort: 4318 }
        - { name: grpc, containerPort: 4317 }
      startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 2, failureThreshold: 150 }
      livenessProbe: { httpGet: { path: /healthz, port: http }, timeoutSeconds: 10, failureThreshold: 6 }
      readinessProbe: { httpGet: { path: /readyz, port: http }, timeoutSeconds: 5 }
      resources: {{ toJson .resources }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: { drop: [ALL] }
      volumeMounts:
        - { name: settings, mountPath: /etc/toolnines }
        - { name: tmp, mountPath: /tmp }
        {{- if eq .role "all" }}
        - { name: data, mountPath: /data }
        {{- end }}
        {{- range $values.extraVolumeMounts }}
        - {{ toJson . }}
        {{- end }}
  volumes:
    - { name: settings, configMap: { name: {{ include "toolnines.name" .root }} } }
    - { name: tmp, emptyDir: {} }
    {{- range $values.extraVolumes }}
    - {{ toJson . }}
    {{- end }}
{{- end -}}
