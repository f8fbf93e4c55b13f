# Each web pod shares a node with a cache, and the job follows the database to its zone.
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
metadata: {name: cache}
spec:
  replicas: 2
  selector: {matchLabels: {app: cache}}
  template:
    metadata: {labels: {app: cache}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}
      containers: [{name: main, image: pause, resources: {requests: {cpu: 500m, memory: 256Mi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}
      containers: [{name: main, image: pause, resources: {requests: {cpu: 1, memory: 256Mi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: db}
spec:
  replicas: 1
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: us-east-1c}
      containers: [{name: main, image: pause, resources: {requests: {cpu: 1800m, memory: 256Mi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: job}
spec:
  replicas: 1
  selector: {matchLabels: {app: job}}
  template:
    metadata: {labels: {app: job}}
    spec:
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: db}}}
      containers: [{name: main, image: pause, resources: {requests: {cpu: 1800m, memory: 256Mi}}}]
# The plan:
# launch default on-demand c6a.xlarge in us-east-1c for $0.153: db-0 job-0
#   10 types will do
#   topology.kubernetes.io/zone In [us-east-1c]
# launch default on-demand c6a.large in us-east-1a for $0.0765: cache-0 web-0
#   11 types will do
# launch default on-demand c6a.large in us-east-1a for $0.0765: cache-1 web-1
#   11 types will do
