# Zones that have no node yet count as domains.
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
metadata: {name: web}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}
      containers: [{name: main, image: pause, resources: {requests: {cpu: 500m, memory: 256Mi}}}]
# The plan:
# launch default on-demand c6a.large in us-east-1a for $0.0765: web-0 web-1
#   11 types will do
#   topology.kubernetes.io/zone In [us-east-1a]
# launch default on-demand c6a.large in us-east-1b for $0.0765: web-2
#   11 types will do
#   topology.kubernetes.io/zone In [us-east-1b]
# launch default on-demand c6a.large in us-east-1c for $0.0765: web-3
#   11 types will do
#   topology.kubernetes.io/zone In [us-east-1c]
