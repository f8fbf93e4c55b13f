apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: []
      startupTaints:
        - {key: example.com/network, effect: NoSchedule} # want: error startup-taint-unreachable
        - {key: ebs.csi.aws.com/agent-not-ready, effect: NoExecute} # want: error startup-taint-unreachable
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: network}
spec:
  selector: {matchLabels: {app: network}}
  template:
    metadata: {labels: {app: network}}
    spec:
      containers: [{name: main}]
      tolerations: # want: info reservation-skipped
        - {key: example.com/network, operator: Exists}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: ebs-csi-node}
spec:
  selector: {matchLabels: {app: ebs-csi-node}}
  template:
    metadata: {labels: {app: ebs-csi-node}}
    spec:
      containers: [{name: main}]
      tolerations:
        - {key: ebs.csi.aws.com/agent-not-ready, operator: Exists}
        - {key: tenon.sh/reserved, operator: Exists}
