# Large pods use up the heavy pool's nodes, and small ones still get the room that those leave.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: heavy}
spec:
  weight: 50
  limits: {cpu: 16}
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
        - {key: node.kubernetes.io/instance-type, operator: In, values: [c6a.2xlarge]}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: light}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [c6a]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: large}
spec:
  replicas: 3
  selector: {matchLabels: {app: large}}
  template:
    metadata: {labels: {app: large}}
    spec:
      containers: [{name: main, image: pause, resources: {requests: {cpu: 5, memory: 256Mi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: small}
spec:
  replicas: 4
  selector: {matchLabels: {app: small}}
  template:
    metadata: {labels: {app: small}}
    spec:
      containers: [{name: main, image: pause, resources: {requests: {cpu: 1, memory: 256Mi}}}]
# The plan:
# launch heavy on-demand c6a.2xlarge in us-east-1a for $0.306: large-0 small-0 small-1
#   1 types will do
# launch heavy on-demand c6a.2xlarge in us-east-1a for $0.306: large-1 small-2 small-3
#   1 types will do
# launch light on-demand c6a.2xlarge in us-east-1a for $0.306: large-2
#   9 types will do
