apiVersion: v1
kind: Service
metadata: {{- include "tenon.metadata" . | nindent 2 }}
spec:
  selector: {{- include "tenon.labels" . | nindent 4 }}
  ports:
    - {name: http-metrics, port: {{ .Values.metricsPort }}, targetPort: http-metrics}
{{- if and .Values.monitoring.serviceMonitor (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1") }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "tenon.monitoringMetadata" . | nindent 2 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{- include "tenon.labels" . | nindent 6 }}
  endpoints:
    - {port: http-metrics, path: /metrics}
{{- end }}
{{- if and .Values.monitoring.alerts (not .Values.shadow) (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1") }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "tenon.monitoringMetadata" . | nindent 2 }}
spec: {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "tenon.metadata" . | nindent 2 }}
    grafana_dashboard: "1"
data:
  tenon.json: {{ .Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
