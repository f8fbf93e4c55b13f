# This node has published its network devices, and its cards are still to come. It holds what the other cannot.
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: another, labels: {karpenter.sh/nodepool: general}}
spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}, requirements: []}
status: {providerID: another}
---
apiVersion: v1
kind: Node
metadata:
  name: another
  labels: {karpenter.sh/nodepool: general, karpenter.sh/registered: "true", node.kubernetes.io/instance-type: large, topology.kubernetes.io/zone: zone-a}
spec: {providerID: another}
status: {allocatable: {cpu: 7900m, memory: 32Gi, pods: 110}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: another}
spec:
  driver: network.example.com
  nodeName: another
  pool: {name: another, generation: 1, resourceSliceCount: 1}
  devices: [{name: a}, {name: b}, {name: c}, {name: d}, {name: e}]
