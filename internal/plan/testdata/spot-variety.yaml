# A spot node stays small enough for 15 types, unless one pod alone has fewer.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [c6a, m6a, r6a]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 8
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: pause, resources: {requests: {cpu: 15, memory: 256Mi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: huge}
spec:
  replicas: 1
  selector: {matchLabels: {app: huge}}
  template:
    metadata: {labels: {app: huge}}
    spec:
      containers: [{name: main, image: pause, resources: {requests: {cpu: 150, memory: 256Mi}}}]
# The plan:
# launch default spot c6a.48xlarge in us-east-1a for $2.9376: huge-0 web-0 web-1
#   6 types will do
# launch default spot c6a.16xlarge in us-east-1a for $0.9792: web-2 web-3 web-4 web-5
#   15 types will do
# launch default spot c6a.8xlarge in us-east-1a for $0.4896: web-6 web-7
#   21 types will do
