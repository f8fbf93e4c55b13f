# One node with room for four more of web's pods, and one of them already there.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: node-1, labels: {topology.kubernetes.io/zone: zone-a}}
    status:
      allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
      conditions: [{type: Ready, status: "True"}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: web-7c5d-x2x9q
      namespace: shop
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7c5d, controller: true}]
    spec:
      nodeName: node-1
      nodeSelector: {topology.kubernetes.io/zone: zone-a}
      containers: [{name: main, resources: {requests: {cpu: 1500m, memory: 2Gi}}}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: stray}
    spec: {nodeName: node-2, containers: [{name: main}]}
