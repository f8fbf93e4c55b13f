# Room is made for a leaving node's pod, but not for one that nothing would recreate.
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
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: old, labels: {karpenter.sh/nodepool: default}}
spec:
  nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
  requirements: []
status: {providerID: "sim://old", allocatable: {cpu: 2, memory: 4Gi, pods: 10}}
---
apiVersion: v1
kind: Node
metadata:
  name: old
  deletionTimestamp: "2026-01-01T00:00:00Z"
  labels: {karpenter.sh/nodepool: default, karpenter.sh/registered: "true", karpenter.sh/initialized: "true"}
spec:
  providerID: sim://old
  taints:
    - {key: karpenter.sh/disrupted, effect: NoSchedule}
status: {allocatable: {cpu: 2, memory: 4Gi, pods: 10}}
---
apiVersion: v1
kind: Pod
metadata:
  name: owned
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: "1", controller: true}]
spec:
  nodeName: old
  containers: [{name: main, image: pause, resources: {requests: {cpu: 500m}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: bare
spec:
  nodeName: old
  containers: [{name: main, image: pause, resources: {requests: {cpu: 500m}}}]
# The plan:
# launch default on-demand c6a.large in us-east-1a for $0.0765: owned
#   11 types will do
