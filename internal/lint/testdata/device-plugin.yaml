apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: training}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [g5]}]
      taints: [{key: example.com/training, effect: NoSchedule}] # want: error device-plugin-kept-off
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: serving}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [g5]}]
      taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: gpus}
spec:
  selector: {matchLabels: {app: gpus}}
  template:
    metadata: {labels: {app: gpus}}
    spec:
      containers: [{name: main, image: nvidia/k8s-device-plugin}]
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists}
        - {key: tenon.sh/reserved, operator: Exists}
