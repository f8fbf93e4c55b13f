# Only c6a comes larger than 24xlarge, so no node may grow past that. A pod that insists on one family is shut out.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [c5, c6a], minValues: 2}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: wide}
spec:
  replicas: 4
  selector: {matchLabels: {app: wide}}
  template:
    metadata: {labels: {app: wide}}
    spec:
      containers: [{name: main, image: pause, resources: {requests: {cpu: 40, memory: 256Mi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: picky}
spec:
  replicas: 1
  selector: {matchLabels: {app: picky}}
  template:
    metadata: {labels: {app: picky}}
    spec:
      nodeSelector: {karpenter.k8s.aws/instance-family: c6a}
      containers: [{name: main, image: pause, resources: {requests: {cpu: 1, memory: 256Mi}}}]
# The plan:
# launch default on-demand c6a.24xlarge in us-east-1a for $3.672: wide-0 wide-1
#   6 types will do
# launch default on-demand c6a.24xlarge in us-east-1a for $3.672: wide-2 wide-3
#   6 types will do
# refuse picky-0 (min-values): NodePool default: the instance types that suit the pod have fewer than the 2 values of karpenter.k8s.aws/instance-family that minValues asks for
