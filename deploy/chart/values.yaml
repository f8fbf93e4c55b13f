# aws, or sim for a cluster with no real nodes.
cloud: aws
# Required on AWS.
clusterName: ""
interruptionQueue: ""

# Run beside Karpenter with read-only rights, and only log and export what Tenon would do.
shadow: false
# The right to patch pods, confined by an admission policy. tenon.sh/surge needs it too.
reservations: true
# off, tolerate or manage. The last two grant the right to write DaemonSets.
nvidiaDevicePlugin: "off"
# As {NodeRepair: true}.
featureGates: {}
# Karpenter's, so that the two never act together.
leaseName: karpenter-leader-election
# Any other flags of `tenon run`, as arguments or as the variables that Karpenter reads. MEMORY_LIMIT is always that of `resources`.
extraArgs: []
env: []

image:
  repository: tenon
  # The chart's appVersion, if empty.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Shadow mode runs one at most.
replicas: 2
resources:
  requests: {cpu: 500m, memory: 1Gi}
  limits: {memory: 2Gi}
priorityClassName: system-cluster-critical
nodeSelector: {kubernetes.io/os: linux}
tolerations:
  - {key: CriticalAddonsOnly, operator: Exists}
# Default lets Tenon start before the cluster's DNS has a node to run on.
dnsPolicy: Default
hostNetwork: false
podAnnotations: {}
podLabels: {}
metricsPort: 8080
healthProbePort: 8081

serviceAccount:
  # As {eks.amazonaws.com/role-arn: ...}.
  annotations: {}

monitoring:
  # These two are made only if the cluster has the Prometheus Operator's kinds.
  serviceMonitor: true
  alerts: true
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false
  # For your Prometheus to select the first two by.
  labels: {}
