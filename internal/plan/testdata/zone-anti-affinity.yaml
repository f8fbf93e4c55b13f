# There are three zones for four pods.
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
metadata: {name: db}
spec:
  replicas: 4
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: db}}}
      containers: [{name: main, image: pause, resources: {requests: {cpu: 1, memory: 256Mi}}}]
# The plan:
# launch default on-demand c6a.large in us-east-1a for $0.0765: db-0
#   11 types will do
#   topology.kubernetes.io/zone In [us-east-1a]
# launch default on-demand c6a.large in us-east-1b for $0.0765: db-1
#   11 types will do
#   topology.kubernetes.io/zone In [us-east-1b]
# launch default on-demand c6a.large in us-east-1c for $0.0765: db-2
#   11 types will do
#   topology.kubernetes.io/zone In [us-east-1c]
# refuse db-3 (topology): NodePool default: no node that it can launch satisfies the pod anti-affinity over topology.kubernetes.io/zone
