apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  limits: {cpus: 2, memory: 100Gi, nodes: 9}
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: node.kubernetes.io/instance-type, operator: In, values: [small, larg], minValues: 1}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: idle}
spec: {replicas: 0, template: {spec: {containers: [{name: main}]}}}
