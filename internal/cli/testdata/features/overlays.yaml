# Large nodes in zone-b cost $0.05: the heaviest price wins, and adjustments do not stack.
---
apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata: {name: discount}
spec: {weight: 10, priceAdjustment: "-80%", requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [large]}, {key: topology.kubernetes.io/zone, operator: In, values: [zone-b]}]}
---
apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata: {name: surcharge}
spec: {weight: 5, priceAdjustment: "+1", requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [large]}]}
---
apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata: {name: fuse-b}
spec: {capacity: {example.com/fuse: 2}, requirements: [{key: karpenter.sh/nodepool, operator: In, values: [general]}]}
---
apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata: {name: fuse-a}
spec: {price: "0", capacity: {example.com/fuse: 9}, requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [small]}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: mounter}
spec:
  replicas: 3
  selector: {matchLabels: {app: mounter}}
  template:
    metadata: {labels: {app: mounter}}
    spec:
      containers: [{name: c, resources: {limits: {example.com/fuse: 1}}}]
