# Four nodes with no claims: one empty, one too large, and two that their pods keep.
apiVersion: v1
kind: List
items:
  - &node
    apiVersion: v1
    kind: Node
    metadata:
      name: idle
      labels: &labels {karpenter.sh/nodepool: general, node.kubernetes.io/instance-type: large, topology.kubernetes.io/zone: zone-a, karpenter.sh/capacity-type: on-demand}
    status: {allocatable: {cpu: 7900m, memory: 32Gi, pods: 3}}
  - {<<: *node, metadata: {name: oversized, labels: *labels}}
  - {<<: *node, metadata: {name: protected, labels: *labels}, status: &full {allocatable: {cpu: 7900m, memory: 32Gi, pods: 1}}}
  - {<<: *node, metadata: {name: guarded, labels: *labels}, status: *full}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web}
    spec: {nodeName: oversized, containers: &one [{name: main, resources: {requests: {cpu: 1}}}]}
  - apiVersion: v1
    kind: Pod
    metadata: {name: job, annotations: {karpenter.sh/do-not-disrupt: "true"}}
    spec: {nodeName: protected, containers: *one}
  - apiVersion: v1
    kind: Pod
    metadata: {name: db, labels: {app: db}}
    spec: {nodeName: guarded, containers: *one}
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: db}
    spec: {minAvailable: 1, selector: {matchLabels: {app: db}}}
