# Only two cards of a node are fast. No node has five. Two pods share a claim that has no card yet.
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: single}
spec:
  replicas: 0
  selector: {matchLabels: {app: single}}
  template:
    metadata: {labels: {app: single}}
    spec:
      containers: [{name: c, resources: {requests: {cpu: 100m}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: double}
spec:
  replicas: 0
  selector: {matchLabels: {app: double}}
  template:
    metadata: {labels: {app: double}}
    spec:
      containers: [{name: c, resources: {requests: {cpu: 100m}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: picky}
spec:
  replicas: 3
  selector: {matchLabels: {app: picky}}
  template:
    metadata: {labels: {app: picky}}
    spec:
      resourceClaims: [{name: r, resourceClaimTemplateName: fast}]
      containers: [{name: c, resources: {requests: {cpu: 100m}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: greedy}
spec:
  replicas: 1
  selector: {matchLabels: {app: greedy}}
  template:
    metadata: {labels: {app: greedy}}
    spec:
      resourceClaims: [{name: r, resourceClaimTemplateName: five}]
      containers: [{name: c, resources: {requests: {cpu: 100m}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: astray}
spec:
  replicas: 1
  selector: {matchLabels: {app: astray}}
  template:
    metadata: {labels: {app: astray}}
    spec:
      resourceClaims: [{name: r, resourceClaimTemplateName: absent}]
      containers: [{name: c, resources: {requests: {cpu: 100m}}}]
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
      resourceClaims: [{name: r, resourceClaimName: free}]
      containers: [{name: c, resources: {requests: {cpu: 100m}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: free}
spec: {devices: {requests: [{name: r, exactly: {deviceClassName: card}}]}}
