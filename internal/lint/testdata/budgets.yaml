apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: office-hours}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: []
  disruption:
    consolidateAfter: 1m
    budgets:
      - {nodes: "0", schedule: "0 9 * * mon-fri", duration: 8h}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: no-gap}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: []
  disruption:
    consolidateAfter: 1m
    budgets: # want: error budget-never-opens
      - {nodes: "0", schedule: "0 0 * * *", duration: 12h}
      - {nodes: "0", schedule: "0 12 * * *", duration: 12h}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: never}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: []
  disruption:
    consolidateAfter: 1m
    budgets: # want: warning budget-never-opens
      - {nodes: "0"}
      - {nodes: "10%", schedule: "0 0 * * *", duration: 1h}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: no-such-day}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: []
  disruption:
    consolidateAfter: 1m
    budgets:
      - {nodes: "1", schedule: "0 0 30 2 *", duration: 1h} # want: warning budget-never-opens
