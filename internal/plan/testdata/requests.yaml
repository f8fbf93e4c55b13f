# A sidecar and the overhead add to the containers; an init container counts alone. That is 2 CPUs, too much for a large.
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
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      overhead: {cpu: 250m}
      initContainers:
        - {name: setup, image: pause, resources: {requests: {cpu: 1500m}}}
        - {name: sidecar, image: pause, restartPolicy: Always, resources: {limits: {cpu: 750m}}}
      containers: [{name: main, image: pause, resources: {requests: {cpu: 1, memory: 256Mi}}}]
# The plan:
# launch default on-demand c6a.xlarge in us-east-1a for $0.153: web-0
#   10 types will do
