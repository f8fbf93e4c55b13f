# A large node has four cards, two of them fast. One of this node's is taken.
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: card}
spec:
  selectors: [{cel: {expression: device.driver == "example.com"}}]
  config: [{opaque: {driver: example.com, parameters: {licence: private}}}]
---
apiVersion: v1
kind: Node
metadata:
  name: carded
  labels: {karpenter.sh/nodepool: general, karpenter.sh/registered: "true", karpenter.sh/initialized: "true", node.kubernetes.io/instance-type: large, topology.kubernetes.io/zone: zone-a}
spec: {providerID: carded}
status: {allocatable: {cpu: 7900m, memory: 32Gi, pods: 110}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: carded}
spec:
  driver: example.com
  nodeName: carded
  pool: {name: carded, generation: 1, resourceSliceCount: 1}
  devices:
    - {name: a, attributes: {fast: {bool: true}}}
    - {name: b, attributes: {fast: {bool: true}}}
    - {name: c, attributes: {fast: {bool: false}}}
    - {name: d, attributes: {fast: {bool: false}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: held}
spec: {devices: {requests: [{name: r, exactly: {deviceClassName: card}}]}}
status:
  allocation:
    devices: {results: [{request: r, driver: example.com, pool: carded, device: d}]}
    nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [carded]}]}]}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: one}
spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: card}}]}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: two}
spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: card, count: 2}}]}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: five}
spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: card, count: 5}}]}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: fast}
spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: card, selectors: [{cel: {expression: 'device.attributes["example.com"].fast'}}]}}]}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: single}
spec:
  replicas: 3
  selector: {matchLabels: {app: single}}
  template:
    metadata: {labels: {app: single}}
    spec:
      resourceClaims: [{name: r, resourceClaimTemplateName: one}]
      containers: [{name: c, resources: {requests: {cpu: 100m}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: double}
spec:
  replicas: 2
  selector: {matchLabels: {app: double}}
  template:
    metadata: {labels: {app: double}}
    spec:
      resourceClaims: [{name: r, resourceClaimTemplateName: two}]
      containers: [{name: c, resources: {requests: {cpu: 100m}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sharer}
spec:
  replicas: 2
  selector: {matchLabels: {app: sharer}}
  template:
    metadata: {labels: {app: sharer}}
    spec:
      resourceClaims: [{name: r, resourceClaimName: held}]
      containers: [{name: c, resources: {requests: {cpu: 100m}}}]
