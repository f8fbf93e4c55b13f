# The empty node goes, and then the one whose pod is not protected.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: fixed}
spec:
  replicas: 1
  limits: {nodes: 3}
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: []
---
apiVersion: v1
kind: Node
metadata:
  name: a-guarded
  labels: {karpenter.sh/nodepool: fixed, karpenter.sh/registered: "true", karpenter.sh/initialized: "true", node.kubernetes.io/instance-type: small, topology.kubernetes.io/zone: zone-a}
spec: {providerID: a-guarded}
status: {allocatable: {cpu: 1900m, memory: 8Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata:
  name: b-used
  labels: {karpenter.sh/nodepool: fixed, karpenter.sh/registered: "true", karpenter.sh/initialized: "true", node.kubernetes.io/instance-type: small, topology.kubernetes.io/zone: zone-a}
spec: {providerID: b-used}
status: {allocatable: {cpu: 1900m, memory: 8Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata:
  name: c-empty
  labels: {karpenter.sh/nodepool: fixed, karpenter.sh/registered: "true", karpenter.sh/initialized: "true", node.kubernetes.io/instance-type: small, topology.kubernetes.io/zone: zone-a}
spec: {providerID: c-empty}
status: {allocatable: {cpu: 1900m, memory: 8Gi, pods: 110}}
---
apiVersion: v1
kind: Pod
metadata: {name: guarded, annotations: {karpenter.sh/do-not-disrupt: "true"}}
spec: {nodeName: a-guarded, containers: [{name: c, resources: {requests: {cpu: 1}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: plain}
spec: {nodeName: b-used, containers: [{name: c, resources: {requests: {cpu: 1}}}]}
