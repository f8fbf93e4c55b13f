apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: fits}
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: c}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: arm}
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: c}]
          nodeSelector: {kubernetes.io/arch: arm64} # want: error workload-fits-no-pool
---
# The fault is reported once, on the CronJob.
apiVersion: batch/v1
kind: Job
metadata:
  name: arm-1
  ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: arm, uid: a, controller: true}]
spec:
  template:
    spec: {restartPolicy: Never, nodeSelector: {kubernetes.io/arch: arm64}, containers: [{name: c}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: suspended}
spec:
  schedule: "@daily"
  suspend: true
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: c}]
          nodeSelector: {kubernetes.io/arch: arm64} # want: warning workload-fits-no-pool
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: everything}
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: c}]
          tolerations: [{operator: Exists}] # want: warning never-drained
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: misspelt}
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: c}]
          nodeSelectr: {kubernetes.io/arch: amd64} # want: error misspelt-field
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: invalid}
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: c}]
          tolerations: [{key: a, effect: Never}] # want: error invalid-field
