apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: fits}
spec:
  selector: {matchLabels: {app: fits}}
  template:
    metadata: {labels: {app: fits}}
    spec:
      containers: [{name: main}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: huge}
spec:
  selector: {matchLabels: {app: huge}}
  template:
    metadata: {labels: {app: huge}}
    spec:
      containers: [{name: main, resources: {requests: {cpu: 5000}}}] # want: error workload-fits-no-pool
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: arm}
spec:
  selector: {matchLabels: {app: arm}}
  template:
    metadata: {labels: {app: arm}}
    spec:
      containers: [{name: main}]
      nodeSelector: {kubernetes.io/arch: arm64} # want: error workload-fits-no-pool
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cordon}
spec:
  selector: {matchLabels: {app: cordon}}
  template:
    metadata: {labels: {app: cordon}}
    spec:
      containers: [{name: main}]
      tolerations:
        - {key: node.kubernetes.io/unschedulable, operator: Exists} # want: warning tolerates-cordon-only
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: everything}
spec:
  selector: {matchLabels: {app: everything}}
  template:
    metadata: {labels: {app: everything}}
    spec:
      containers: [{name: main}]
      tolerations: [{operator: Exists}] # want: warning never-drained
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers: [{name: main}]
      tolerations: [{operator: Exists}] # want: info never-drained
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: shipper}
spec:
  selector: {matchLabels: {app: shipper}}
  template:
    metadata: {labels: {app: shipper}, annotations: {tenon.sh/drain: last}}
    spec:
      containers: [{name: main}]
      tolerations: [{operator: Exists}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: long-done}
spec:
  template:
    spec: {restartPolicy: Never, nodeSelector: {karpenter.sh/nodepool: retired}, containers: [{name: c}]}
status:
  conditions: [{type: Complete, status: "True"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: mothballed}
spec:
  replicas: 0
  selector: {matchLabels: {app: mothballed}}
  template:
    metadata: {labels: {app: mothballed}}
    spec:
      nodeSelector: {karpenter.sh/nodepool: retired} # want: warning workload-fits-no-pool
      containers: [{name: c}]
