# Where nodes come from. The simulated cloud needs no such subnets, groups or role to exist.
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: default
spec:
  role: shop-nodes
  amiSelectorTerms:
    - alias: al2023@latest
  subnetSelectorTerms:
    - tags: {cluster: shop}
  securityGroupSelectorTerms:
    - tags: {cluster: shop}
---
# What Tenon may buy, and when it lets go.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: shop
spec:
  template:
    metadata:
      annotations:
        # Only the sandbox reads this. It slows the node down enough to watch.
        sandbox.tenon.sh/ready-delay: 3s
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
        - {key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r]}
        - {key: karpenter.k8s.aws/instance-cpu, operator: Gt, values: ["4"]}
      # Workloads stay off a new node until the DaemonSet in agent.yaml removes this taint.
      startupTaints:
        - {key: example.com/network-not-ready, effect: NoSchedule}
  limits:
    cpu: 200
  disruption:
    consolidationPolicy: WhenEmpty
    consolidateAfter: 10s
    budgets:
      - nodes: 100%
