apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: custom}
spec:
  role: node
  subnetSelectorTerms: [{id: subnet-1}]
  securityGroupSelectorTerms: [{id: sg-1}]
  amiFamily: Custom
  amiSelectorTerms: [{id: ami-1}]
  userData: | # want: warning unregistered-taint-missing
    #!/bin/sh
    join-cluster
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: tainted}
spec:
  role: node
  subnetSelectorTerms: [{id: subnet-1}]
  securityGroupSelectorTerms: [{id: sg-1}]
  amiFamily: Custom
  amiSelectorTerms: [{id: ami-1}]
  userData: |
    #!/bin/sh
    kubelet --register-with-taints=karpenter.sh/unregistered:NoExecute
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: rocket}
spec:
  role: node
  subnetSelectorTerms: [{id: subnet-1}]
  securityGroupSelectorTerms: [{id: sg-1}]
  amiSelectorTerms: [{alias: bottlerocket@latest}]
  kubelet: {maxPods: 50}
  userData: |
    [settings.kubernetes]
    max-pods = 99 # want: warning user-data-overridden
    registry-qps = 20
    standalone-mode = false # want: warning user-data-takes-effect
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: broken}
spec:
  role: node
  subnetSelectorTerms: [{id: subnet-1}]
  securityGroupSelectorTerms: [{id: sg-1}]
  amiSelectorTerms: [{alias: bottlerocket@latest}]
  userData: |
    [settings.kubernetes]
    max-pods = many # want: error invalid-field
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: rocket}
      requirements: []
