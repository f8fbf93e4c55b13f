apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: []
      startupTaint: [] # want: error misspelt-field
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, resources: {requets: {cpu: 1}}}] # want: error misspelt-field
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: harmless}
spec:
  selector: {matchLabels: {app: harmless}}
  template:
    metadata: {labels: {app: harmless}}
    spec:
      containers: [{name: main, imagePullPolice: Always}] # want: warning misspelt-field
