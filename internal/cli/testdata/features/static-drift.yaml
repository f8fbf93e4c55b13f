# One large node would hold all pods, but a static pool keeps its count. The pods are tied to their zone, and two share a host despite their spread.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: fixed}
spec:
  replicas: 2
  limits: {nodes: 3}
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [large]}]
---
apiVersion: v1
kind: Node
metadata:
  name: one
  labels: {karpenter.sh/nodepool: fixed, karpenter.sh/registered: "true", karpenter.sh/initialized: "true", node.kubernetes.io/instance-type: small, topology.kubernetes.io/zone: zone-b}
spec: {providerID: one}
status: {allocatable: {cpu: 1900m, memory: 8Gi, pods: 110}}
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: one, labels: {karpenter.sh/nodepool: fixed, node.kubernetes.io/instance-type: small}}
spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}, requirements: []}
status: {providerID: one, conditions: [{type: Launched, status: "True", reason: Launched, message: "", lastTransitionTime: "2030-01-01T00:00:00Z"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: two
  labels: {karpenter.sh/nodepool: fixed, karpenter.sh/registered: "true", karpenter.sh/initialized: "true", node.kubernetes.io/instance-type: small, topology.kubernetes.io/zone: zone-b}
spec: {providerID: two}
status: {allocatable: {cpu: 1900m, memory: 8Gi, pods: 110}}
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: two, labels: {karpenter.sh/nodepool: fixed, node.kubernetes.io/instance-type: small}}
spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}, requirements: []}
status: {providerID: two, conditions: [{type: Launched, status: "True", reason: Launched, message: "", lastTransitionTime: "2030-01-01T00:00:00Z"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: p1, labels: {app: p}}
spec: {nodeName: one, nodeSelector: {topology.kubernetes.io/zone: zone-b}, topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: p}}}], containers: [{name: c, resources: {requests: {cpu: 500m}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: p2, labels: {app: p}}
spec: {nodeName: two, nodeSelector: {topology.kubernetes.io/zone: zone-b}, topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: p}}}], containers: [{name: c, resources: {requests: {cpu: 500m}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: p3, labels: {app: p}}
spec: {nodeName: two, nodeSelector: {topology.kubernetes.io/zone: zone-b}, topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: p}}}], containers: [{name: c, resources: {requests: {cpu: 500m}}}]}
