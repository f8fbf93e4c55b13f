apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: batch}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: []
      taints: [{key: example.com/batch, effect: NoSchedule}]
      startupTaints:
        - {key: node.cilium.io/agent-not-ready, effect: NoExecute} # want: error startup-taint-unreachable
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: []
      startupTaints: [{key: node.cilium.io/agent-not-ready, effect: NoExecute}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: cilium}
spec:
  selector: {matchLabels: {app: cilium}}
  template:
    metadata: {labels: {app: cilium}}
    spec:
      containers: [{name: main}]
      tolerations: # want: warning daemonset-kept-off
        - {key: node.cilium.io/agent-not-ready, operator: Exists}
        - {key: tenon.sh/reserved, operator: Exists}
