# db-0 follows its volume; db-1 gets a new one where the class allows.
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
allowedTopologies: [{matchLabelExpressions: [{key: topology.ebs.csi.aws.com/zone, values: [us-east-1b]}]}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-db-0}
spec: {volumeName: old}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: old}
spec:
  csi: {driver: ebs.csi.aws.com, volumeHandle: vol-1}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [us-east-1c]}]}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 2
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: main, image: pause, resources: {requests: {cpu: 100m, memory: 256Mi}}}]
  volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: disk}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: astray}
spec:
  replicas: 1
  selector: {matchLabels: {app: astray}}
  template:
    metadata: {labels: {app: astray}}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: us-east-1a}
      volumes: [{name: data, persistentVolumeClaim: {claimName: data-db-0}}]
      containers: [{name: main, image: pause, resources: {requests: {cpu: 100m, memory: 256Mi}}}]
# The plan:
# launch default on-demand c6a.large in us-east-1b for $0.0765: db-1
#   11 types will do
#   topology.kubernetes.io/zone In [us-east-1b]
# launch default on-demand c6a.large in us-east-1c for $0.0765: db-0
#   11 types will do
#   topology.kubernetes.io/zone In [us-east-1c]
# refuse astray-0 (volume): NodePool default: the pod's volumes need a node with topology.kubernetes.io/zone In [us-east-1c] along with the pod's other node requirements
