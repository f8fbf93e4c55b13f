# Each pod that is left out names the rule that it failed.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      taints: [{key: dedicated, value: db, effect: NoSchedule}]
      requirements:
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [c6a]}
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: intolerant}
spec:
  replicas: 1
  selector: {matchLabels: {app: intolerant}}
  template:
    metadata: {labels: {app: intolerant}}
    spec:
      containers: [{name: main, image: pause, resources: {requests: {cpu: 1, memory: 256Mi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: huge}
spec:
  replicas: 1
  selector: {matchLabels: {app: huge}}
  template:
    metadata: {labels: {app: huge}}
    spec:
      containers: [{name: main, image: pause, resources: {requests: {cpu: 500, memory: 256Mi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: choosy}
spec:
  replicas: 1
  selector: {matchLabels: {app: choosy}}
  template:
    metadata: {labels: {app: choosy}}
    spec:
      nodeSelector: {disk: ssd}
      containers: [{name: main, image: pause, resources: {requests: {cpu: 1, memory: 256Mi}}}]
# The plan:
# refuse huge-0 (resources): NodePool default: the pod asks for 500 cpu, and its instance types have at most 191450m free after DaemonSets
# refuse choosy-0 (node-affinity): NodePool default: none of its nodes has disk In [ssd]
# refuse intolerant-0 (taint): NodePool default: the pod does not tolerate its taint dedicated=db:NoSchedule
