# The claim serves one pod, and its volume has only a label to give its zone.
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
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {volumeName: old, accessModes: [ReadWriteOncePod]}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: old, labels: {failure-domain.beta.kubernetes.io/zone: us-east-1c}}
spec: {awsElasticBlockStore: {volumeID: vol-1}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: db}
spec:
  replicas: 2
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
      containers: [{name: main, image: pause, resources: {requests: {cpu: 1, memory: 256Mi}}}]
# The plan:
# launch default on-demand c6a.large in us-east-1c for $0.0765: db-0
#   11 types will do
#   topology.kubernetes.io/zone In [us-east-1c]
# refuse db-1 (unsupported): its PersistentVolumeClaim data is ReadWriteOncePod, and is another pod's
