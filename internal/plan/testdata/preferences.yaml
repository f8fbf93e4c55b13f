# A preference that can be met is, and one that cannot is given up.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [c6a, m6g]}
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: arm}
spec:
  replicas: 1
  selector: {matchLabels: {app: arm}}
  template:
    metadata: {labels: {app: arm}}
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 1, preference: {matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [arm64]}]}}
      containers: [{name: main, image: pause, resources: {requests: {cpu: 1500m, memory: 256Mi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: mainframe}
spec:
  replicas: 1
  selector: {matchLabels: {app: mainframe}}
  template:
    metadata: {labels: {app: mainframe}}
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 1, preference: {matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [s390x]}]}}
      containers: [{name: main, image: pause, resources: {requests: {cpu: 1500m, memory: 256Mi}}}]
# The plan:
# launch default on-demand m6g.large in us-east-1a for $0.077: arm-0
#   8 types will do
# launch default on-demand c6a.large in us-east-1a for $0.0765: mainframe-0
#   19 types will do
