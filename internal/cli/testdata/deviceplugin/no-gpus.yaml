apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: demo
managedNodeGroups:
  - name: web
    instanceTypes: [m5.large, g4ad.xlarge]
    taints: [{key: web, effect: NoSchedule}]
  - name: rocket
    amiFamily: bottlerocket
    instanceType: p2.xlarge
    taints: [{key: rocket, effect: NoSchedule}]
  - name: templated
    launchTemplate: {id: lt-0123}
