# A custom label's value is chosen for the pods that ask.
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
        - {key: team, operator: Exists}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: red}
spec:
  replicas: 1
  selector: {matchLabels: {app: red}}
  template:
    metadata: {labels: {app: red}}
    spec:
      nodeSelector: {team: red}
      containers: [{name: main, image: pause, resources: {requests: {cpu: 1, memory: 256Mi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: blue}
spec:
  replicas: 1
  selector: {matchLabels: {app: blue}}
  template:
    metadata: {labels: {app: blue}}
    spec:
      nodeSelector: {team: blue}
      containers: [{name: main, image: pause, resources: {requests: {cpu: 1, memory: 256Mi}}}]
# The plan:
# launch default on-demand c6a.large in us-east-1a for $0.0765: red-0
#   11 types will do
#   team In [red]
# launch default on-demand c6a.large in us-east-1a for $0.0765: blue-0
#   11 types will do
#   team In [blue]
