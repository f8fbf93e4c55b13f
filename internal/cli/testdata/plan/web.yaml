apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 6
  template:
    spec:
      nodeSelector: {topology.kubernetes.io/zone: zone-a}
      containers:
        - {name: main, resources: {requests: {cpu: 1500m, memory: 2Gi}}}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
