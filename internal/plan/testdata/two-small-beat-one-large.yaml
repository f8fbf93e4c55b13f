# Together the pods need an 8-core node at $0.306. Two nodes cost less.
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
apiVersion: apps/v1
kind: Deployment
metadata: {name: large}
spec:
  replicas: 1
  selector: {matchLabels: {app: large}}
  template:
    metadata: {labels: {app: large}}
    spec:
      containers: [{name: main, image: pause, resources: {requests: {cpu: 3, memory: 3Gi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: small}
spec:
  replicas: 1
  selector: {matchLabels: {app: small}}
  template:
    metadata: {labels: {app: small}}
    spec:
      containers: [{name: main, image: pause, resources: {requests: {cpu: 1, memory: 1Gi}}}]
# The plan:
# launch default on-demand c6a.xlarge in us-east-1a for $0.153: large-0
#   10 types will do
# launch default on-demand c6a.large in us-east-1a for $0.0765: small-0
#   11 types will do
