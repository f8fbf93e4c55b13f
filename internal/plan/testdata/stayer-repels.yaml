# A pod that cannot be evicted still keeps its sibling out of the zone.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [c6a]}
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
---
apiVersion: v1
kind: Node
metadata: {name: old, deletionTimestamp: "2026-01-01T00:00:00Z", labels: {topology.kubernetes.io/zone: us-east-1a}}
---
apiVersion: v1
kind: Pod
metadata: {name: stuck, labels: {app: db}}
spec:
  nodeName: old
  containers: [{name: main, image: pause}]
---
apiVersion: v1
kind: Pod
metadata: {name: sibling}
spec:
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: db}}}
  containers: [{name: main, image: pause}]
# The plan:
# launch default on-demand c6a.large in us-east-1b for $0.0765: sibling
#   11 types will do
#   topology.kubernetes.io/zone In [us-east-1b]
