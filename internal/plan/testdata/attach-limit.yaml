# The node takes two volumes, and new nodes are expected to take no more.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [c6a]}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: disk}
provisioner: kubernetes.io/aws-ebs
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: Node
metadata: {name: old}
status: {allocatable: {cpu: 8, memory: 8Gi, pods: 20}}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: old}
spec: {drivers: [{name: ebs.csi.aws.com, nodeID: old, allocatable: {count: 2}}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 5
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: main, image: pause, resources: {requests: {cpu: 100m, memory: 256Mi}}}]
  volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: disk}}]
# The plan:
# wait for node/old: db-0 db-1
# launch default on-demand c6a.large in us-east-1a for $0.0765: db-2
#   11 types will do
# launch default on-demand c6a.large in us-east-1a for $0.0765: db-3 db-4
#   11 types will do
