apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: empty}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: # want: error pool-unsatisfiable
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [c6g]}
        - {key: kubernetes.io/arch, operator: In, values: [amd64]}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: narrow}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [c6a]}
        - {key: karpenter.k8s.aws/instance-category, operator: Exists, minValues: 2} # want: error pool-unsatisfiable
