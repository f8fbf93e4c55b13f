# Anti-affinity, a spread over hosts and a host port each force separate nodes, which the three then share.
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
metadata: {name: apart}
spec:
  replicas: 2
  selector: {matchLabels: {app: apart}}
  template:
    metadata: {labels: {app: apart}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: apart}}}
      containers: [{name: main, image: pause, resources: {requests: {cpu: 500m, memory: 256Mi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: spread}
spec:
  replicas: 2
  selector: {matchLabels: {app: spread}}
  template:
    metadata: {labels: {app: spread}}
    spec:
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: spread}}}
      containers: [{name: main, image: pause, resources: {requests: {cpu: 400m, memory: 256Mi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: port}
spec:
  replicas: 2
  selector: {matchLabels: {app: port}}
  template:
    metadata: {labels: {app: port}}
    spec:
      containers: [{name: main, image: pause, ports: [{containerPort: 80, hostPort: 80}], resources: {requests: {cpu: 300m, memory: 256Mi}}}]
# The plan:
# launch default on-demand c6a.large in us-east-1a for $0.0765: apart-0 spread-0 port-0
#   11 types will do
# launch default on-demand c6a.large in us-east-1a for $0.0765: apart-1 spread-1 port-1
#   11 types will do
