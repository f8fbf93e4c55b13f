# The Deployment selects its own pods; only a Service makes the bare ones a group.
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: c, resources: {requests: {cpu: 100m}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: served-0, labels: {app: served}}
spec: {containers: [{name: c}]}
---
apiVersion: v1
kind: Pod
metadata: {name: served-1, labels: {app: served}}
spec: {containers: [{name: c}]}
---
apiVersion: v1
kind: Pod
metadata: {name: bare-0, labels: {app: bare}}
spec: {containers: [{name: c}]}
---
apiVersion: v1
kind: Pod
metadata: {name: bare-1, labels: {app: bare}}
spec: {containers: [{name: c}]}
---
apiVersion: v1
kind: Pod
metadata: {name: bare-2, labels: {app: bare}}
spec: {containers: [{name: c}]}
---
apiVersion: v1
kind: Service
metadata: {name: served}
spec: {selector: {app: served}}
