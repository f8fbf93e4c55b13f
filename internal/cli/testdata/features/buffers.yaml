# Room for 2 more of api (half of 3, rounded up), and for the 1 job that the limit allows.
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  replicas: 3
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers: [{name: c, resources: {requests: {cpu: 500m}}}]
---
apiVersion: autoscaling.x-k8s.io/v1beta1
kind: CapacityBuffer
metadata: {name: headroom}
spec: {scalableRef: {kind: Deployment, name: api}, replicas: 1, percentage: 50}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: job}
template:
  spec:
    containers: [{name: c, env: [{name: TOKEN, value: private}], resources: {requests: {cpu: 4}}}]
    volumes: [{name: v, persistentVolumeClaim: {claimName: absent}}]
---
apiVersion: autoscaling.x-k8s.io/v1beta1
kind: CapacityBuffer
metadata: {name: jobs}
spec: {podTemplateRef: {name: job}, replicas: 5, limits: {cpu: 7}}
---
apiVersion: autoscaling.x-k8s.io/v1beta1
kind: CapacityBuffer
metadata: {name: lost}
spec: {podTemplateRef: {name: absent}, replicas: 1}
---
apiVersion: autoscaling.x-k8s.io/v1beta1
kind: CapacityBuffer
metadata: {name: endless}
spec: {podTemplateRef: {name: job}, replicas: 2000000000}
