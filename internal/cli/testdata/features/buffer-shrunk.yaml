# The node has no pods, yet is not empty. A small one would hold the buffer.
---
apiVersion: v1
kind: Node
metadata:
  name: spare
  labels: {karpenter.sh/nodepool: general, karpenter.sh/registered: "true", karpenter.sh/initialized: "true", node.kubernetes.io/instance-type: large, topology.kubernetes.io/zone: zone-a}
spec: {providerID: spare}
status: {allocatable: {cpu: 7900m, memory: 32Gi, pods: 110}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  replicas: 0
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers: [{name: c, resources: {requests: {cpu: 1}}}]
---
apiVersion: autoscaling.x-k8s.io/v1beta1
kind: CapacityBuffer
metadata: {name: headroom}
spec: {scalableRef: {kind: Deployment, name: api}, replicas: 1}
