apiVersion: v1
kind: Pod
metadata: {name: db}
spec:
  containers:
    - name: main
      resources: {requests: {memory: 4GB}}
