apiVersion: apps/v1
kind: Deployment
metadata: {{- include "tenon.metadata" . | nindent 2 }}
spec:
  replicas: {{ ternary (min 1 .Values.replicas) .Values.replicas .Values.shadow }}
  # With a replica on each of two nodes, a third would have nowhere to start.
  strategy:
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
  selector:
    matchLabels: {{- include "tenon.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "tenon.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations: {{- toYaml .Values.podAnnotations | nindent 8 }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      # A Service named like a flag would set that flag.
      enableServiceLinks: false
      {{- pick .Values "priorityClassName" "dnsPolicy" "hostNetwork" "imagePullSecrets" "nodeSelector" "tolerations" | toYaml | nindent 6 }}
      affinity:
        # On a node of its own, Tenon could evict itself and leave nothing to launch the next.
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: karpenter.sh/nodepool, operator: DoesNotExist}
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {{- include "tenon.labels" . | nindent 18 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "tenon.labels" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: {{ printf "%s:%s" .Values.image.repository (default .Chart.AppVersion .Values.image.tag) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --cloud={{ .Values.cloud }}
            {{- if eq .Values.cloud "aws" }}
            - {{ required "set clusterName to the name of the EKS cluster" .Values.clusterName | printf "--cluster-name=%s" | quote }}
            {{- with .Values.interruptionQueue }}
            - {{ printf "--interruption-queue=%s" . | quote }}
            {{- end }}
            {{- end }}
            - --shadow={{ .Values.shadow }}
            - --leader-election-name={{ .Values.leaseName }}
            - --reservations={{ .Values.reservations }}
            - --nvidia-device-plugin={{ .Values.nvidiaDevicePlugin }}
            - --metrics-port={{ .Values.metricsPort }}
            - --health-probe-port={{ .Values.healthProbePort }}
            {{- range $name, $on := .Values.featureGates }}
            - {{ printf "--feature-gates=%s=%t" $name $on | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: MEMORY_LIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: "1"}
            {{- range .Values.env }}
            {{- if ne .name "MEMORY_LIMIT" }}
            {{- list . | toYaml | nindent 12 }}
            {{- end }}
            {{- end }}
          ports:
            - {name: http-metrics, containerPort: {{ .Values.metricsPort }}}
            - {name: http, containerPort: {{ .Values.healthProbePort }}}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            initialDelaySeconds: 30
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 10
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "tenon.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "tenon.labels" . | nindent 6 }}
