apiVersion: apps/v1
kind: Deployment
metadata: {name: lone}
spec:
  selector: {matchLabels: {app: lone}}
  template:
    metadata: {labels: {app: lone}}
    spec:
      containers: [{name: main}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: lone}
spec:
  selector: {matchLabels: {app: lone}}
  minAvailable: 1 # want: error pdb-blocks-drain
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: surging, annotations: {tenon.sh/surge: "true"}}
spec:
  selector: {matchLabels: {app: surging}}
  template:
    metadata: {labels: {app: surging}}
    spec:
      containers: [{name: main}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: surging}
spec:
  selector: {matchLabels: {app: surging}}
  minAvailable: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: pair}
spec:
  replicas: 2
  selector: {matchLabels: {app: pair}}
  template:
    metadata: {labels: {app: pair}}
    spec:
      containers: [{name: main}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: pair}
spec:
  selector: {matchLabels: {app: pair}}
  minAvailable: 1
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: second}
spec:
  selector: {matchLabels: {app: pair}} # want: error pdb-blocks-drain
  maxUnavailable: 1
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: none}
spec:
  selector: {matchLabels: {app: absent}}
  maxUnavailable: 0 # want: error pdb-blocks-drain
