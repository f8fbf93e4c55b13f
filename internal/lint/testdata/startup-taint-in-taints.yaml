apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: []
      taints:
        - {key: example.com/team, effect: NoSchedule}
        - {key: node.cilium.io/agent-not-ready, effect: NoExecute} # want: error startup-taint-in-taints
