# A cluster with one node in each kind of trouble. Everything that a snapshot must leave out says "private".
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  role: node
  amiSelectorTerms: [{alias: bottlerocket@latest}]
  subnetSelectorTerms: [{id: subnet-1}]
  securityGroupSelectorTerms: [{id: sg-1}]
  tags: {owner: private}
  userData: |
    [settings.kubernetes]
    bootstrap-token = "private"
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: []
      startupTaints: [{key: example.com/network, effect: NoSchedule}]
  disruption:
    consolidateAfter: 0s
    budgets: [{nodes: "0", schedule: "0 9 * * *", duration: 8h, reasons: [Underutilized]}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: network}
spec:
  template:
    spec:
      tolerations: [{key: example.com/network, operator: Exists}]
      containers: [{name: c, image: private, command: [private], args: [private], env: [{name: TOKEN, value: private}]}]
---
{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {key: private}}
---
apiVersion: v1
kind: Node
metadata:
  name: roomy
  labels: {node.kubernetes.io/instance-type: large, topology.kubernetes.io/zone: zone-a, karpenter.sh/capacity-type: on-demand, karpenter.sh/nodepool: general,
    karpenter.sh/registered: "true", karpenter.sh/initialized: "true"}
spec: {providerID: "sim://roomy", taints: []}
status: {allocatable: {cpu: 7900m, memory: 32Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
{apiVersion: v1, kind: Pod, metadata: {name: lone, annotations: {note: private}}, spec: {nodeName: roomy, containers: [{name: c, resources: {requests: {cpu: 1}}}]}}
---
apiVersion: v1
kind: Node
metadata:
  name: guarded
  labels: {node.kubernetes.io/instance-type: large, topology.kubernetes.io/zone: zone-a, karpenter.sh/capacity-type: on-demand, karpenter.sh/nodepool: general,
    karpenter.sh/registered: "true", karpenter.sh/initialized: "true"}
spec: {providerID: "sim://guarded", taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]}
status: {allocatable: {cpu: 7900m, memory: 32Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
{apiVersion: v1, kind: Pod, metadata: {name: db, labels: {app: db}}, spec: {nodeName: guarded, containers: [{name: c, resources: {requests: {cpu: 1}}}]}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: db}, spec: {minAvailable: 1, selector: {matchLabels: {app: db}}}}
---
apiVersion: v1
kind: Node
metadata:
  name: full
  labels: {node.kubernetes.io/instance-type: small, topology.kubernetes.io/zone: zone-a, karpenter.sh/capacity-type: on-demand, karpenter.sh/nodepool: general,
    karpenter.sh/registered: "true", karpenter.sh/initialized: "true"}
spec: {providerID: "sim://full", taints: []}
status: {allocatable: {cpu: 1900m, memory: 8Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
{apiVersion: v1, kind: Pod, metadata: {name: worker}, spec: {nodeName: full, containers: [{name: c, resources: {requests: {cpu: 1800m}}}]}}
---
apiVersion: v1
kind: Node
metadata:
  name: foreign
  labels: {node.kubernetes.io/instance-type: small, topology.kubernetes.io/zone: zone-a, karpenter.sh/capacity-type: on-demand}
spec: {providerID: "sim://foreign", taints: [{key: example.com/system, effect: NoSchedule}]}
status: {allocatable: {cpu: 1900m, memory: 8Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: starting
  labels: {node.kubernetes.io/instance-type: small, topology.kubernetes.io/zone: zone-a, karpenter.sh/capacity-type: on-demand, karpenter.sh/nodepool: general,
    karpenter.sh/registered: "true"}
spec: {providerID: "sim://starting", taints: [{key: example.com/network, effect: NoSchedule}]}
status: {allocatable: {cpu: 1900m, memory: 8Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  name: general-starting
  labels: {karpenter.sh/nodepool: general, node.kubernetes.io/instance-type: small}
spec:
  nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
  requirements: []
  startupTaints: [{key: example.com/network, effect: NoSchedule}]
status:
  providerID: sim://starting
  nodeName: starting
  conditions:
    - {type: Launched, status: "True", reason: Launched, message: "", lastTransitionTime: "2030-01-01T08:00:00Z"}
    - {type: Registered, status: "True", reason: Registered, message: "", lastTransitionTime: "2030-01-01T08:00:00Z"}
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  name: general-full
  labels: {karpenter.sh/nodepool: general, node.kubernetes.io/instance-type: small}
spec:
  nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
  requirements: []
  startupTaints: [{key: example.com/network, effect: NoSchedule}]
status:
  providerID: sim://full
  nodeName: full
  conditions:
    - {type: Launched, status: "True", reason: Launched, message: "", lastTransitionTime: "2030-01-01T08:00:00Z"}
    - {type: Registered, status: "True", reason: Registered, message: "", lastTransitionTime: "2030-01-01T08:00:00Z"}
    - {type: Initialized, status: "True", reason: Initialized, message: "", lastTransitionTime: "2030-01-01T08:00:00Z"}
---
{apiVersion: v1, kind: Pod, metadata: {name: waiting}, spec: {nodeSelector: {node.kubernetes.io/instance-type: small}, containers: [{name: c, resources: {requests: {cpu: 1500m}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: far}, spec: {nodeSelector: {topology.kubernetes.io/zone: zone-b}, containers: [{name: c, resources: {requests: {cpu: 1}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: huge}, spec: {containers: [{name: c, resources: {requests: {cpu: 64}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: gated}, spec: {schedulingGates: [{name: example.com/queue}], containers: [{name: c, resources: {requests: {cpu: 1}}}]}}
