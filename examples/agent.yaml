# Stands in for a network plugin: it runs first on every node, then removes the pool's startup taint.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: network-agent
spec:
  selector:
    matchLabels: {app: network-agent}
  template:
    metadata:
      labels: {app: network-agent}
      annotations:
        # No container runs in the sandbox, so its kubelet does the agent's work.
        sandbox.tenon.sh/removes-taint: example.com/network-not-ready
        sandbox.tenon.sh/ready-delay: 2s
    spec:
      tolerations:
        - {key: example.com/network-not-ready, operator: Exists}
      containers:
        - name: agent
          image: example.com/network-agent
          resources:
            requests: {cpu: 100m, memory: 128Mi}
