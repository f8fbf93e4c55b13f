apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: demo
nodeGroups:
  - name: gpu
    instanceType: p2.xlarge
    taints:
      feaster: "true"
