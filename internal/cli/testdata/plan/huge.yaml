apiVersion: batch/v1
kind: Job
metadata: {name: render}
spec:
  parallelism: 5
  template:
    spec:
      containers:
        - {name: main, resources: {limits: {cpu: 64}}}
