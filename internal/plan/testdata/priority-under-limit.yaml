# The pods of higher priority get what the limit allows.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  limits: {cpu: 4}
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [c6a]}
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: batch}
spec:
  replicas: 2
  selector: {matchLabels: {app: batch}}
  template:
    metadata: {labels: {app: batch}}
    spec:
      containers: [{name: main, image: pause, resources: {requests: {cpu: 1800m, memory: 256Mi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: urgent}
spec:
  replicas: 2
  selector: {matchLabels: {app: urgent}}
  template:
    metadata: {labels: {app: urgent}}
    spec:
      priority: 100
      containers: [{name: main, image: pause, resources: {requests: {cpu: 1500m, memory: 256Mi}}}]
# The plan:
# launch default on-demand c6a.xlarge in us-east-1a for $0.153: urgent-0 urgent-1
#   1 types will do
# refuse batch-0 (limit): NodePool default: another node would pass its limit of 4 cpu
# refuse batch-1 (limit): NodePool default: another node would pass its limit of 4 cpu
