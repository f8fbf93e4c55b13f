apiVersion: v1
kind: Pod
metadata: {name: roomy}
spec:
  containers: [{name: main}]
  nodeSelector: {topology.kubernetes.io/zone: zone-b}
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 1
          preference:
            matchExpressions: [{key: node.kubernetes.io/instance-type, operator: In, values: [large]}]
