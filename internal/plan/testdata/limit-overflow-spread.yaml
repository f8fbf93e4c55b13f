# A spread that the heavier pool cannot hold in full goes on in the other, with its skew kept.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: preferred}
spec:
  weight: 10
  limits: {cpu: 4}
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [c6a]}
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: other}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m6a]}
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 6
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}
      containers: [{name: main, image: pause, resources: {requests: {cpu: 1500m, memory: 256Mi}}}]
# The plan:
# launch other on-demand m6a.xlarge in us-east-1c for $0.1728: web-0 web-1
#   10 types will do
#   topology.kubernetes.io/zone In [us-east-1c]
# launch other on-demand m6a.large in us-east-1a for $0.0864: web-2
#   11 types will do
#   topology.kubernetes.io/zone In [us-east-1a]
# launch other on-demand m6a.large in us-east-1b for $0.0864: web-3
#   11 types will do
#   topology.kubernetes.io/zone In [us-east-1b]
# launch preferred on-demand c6a.large in us-east-1a for $0.0765: web-4
#   1 types will do
#   topology.kubernetes.io/zone In [us-east-1a]
# launch preferred on-demand c6a.large in us-east-1b for $0.0765: web-5
#   1 types will do
#   topology.kubernetes.io/zone In [us-east-1b]
