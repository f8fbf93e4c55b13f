# Generated from chart/templates/rbac.yaml. Do not edit.
# What the Tenon controller may do. AWS also needs rbac-aws.yaml, and the simulated cloud rbac-sim.yaml.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tenon
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenon
rules:
  # Planning and draining read these.
  - apiGroups: [""]
    resources: [pods, nodes, namespaces, persistentvolumeclaims, persistentvolumes]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [get, list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments, storageclasses, csinodes]
    verbs: [get, list, watch]
  - apiGroups: [karpenter.sh]
    resources: [nodepools, nodeclaims]
    verbs: [get, list, watch]
  - apiGroups: [karpenter.k8s.aws]
    resources: [ec2nodeclasses]
    verbs: [get, list, watch]
  - apiGroups: [karpenter.kwok.sh]
    resources: [kwoknodeclasses]
    verbs: [get, list, watch]
  # Overlays, buffers, default spreads and DRA use these, if they are turned on.
  - apiGroups: [karpenter.sh]
    resources: [nodeoverlays]
    verbs: [get, list, watch]
  - apiGroups: [autoscaling.x-k8s.io]
    resources: [capacitybuffers]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [podtemplates, services, replicationcontrollers]
    verbs: [list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceslices, resourceclaims, resourceclaimtemplates]
    verbs: [list, watch]
  - apiGroups: [karpenter.sh, autoscaling.x-k8s.io]
    resources: [nodeoverlays/status, capacitybuffers/status]
    verbs: [patch]
  # Tenon owns NodeClaims. Pools and node classes belong to the user: Tenon reports on them.
  - apiGroups: [karpenter.sh]
    resources: [nodeclaims]
    verbs: [create, update, patch, delete]
  - apiGroups: [karpenter.sh]
    resources: [nodepools]
    verbs: [patch]
  - apiGroups: [karpenter.sh]
    resources: [nodeclaims/status, nodeclaims/finalizers, nodepools/status, nodepools/finalizers]
    verbs: [update, patch]
  - apiGroups: [karpenter.k8s.aws]
    resources: [ec2nodeclasses/status]
    verbs: [update, patch]
  - apiGroups: [karpenter.kwok.sh]
    resources: [kwoknodeclasses/status]
    verbs: [update, patch]
  # What nodes turned out to hold is kept in an annotation on their class. An EC2NodeClass also gets a hash and a finalizer.
  - apiGroups: [karpenter.k8s.aws]
    resources: [ec2nodeclasses]
    verbs: [patch]
  - apiGroups: [karpenter.kwok.sh]
    resources: [kwoknodeclasses]
    verbs: [patch]
  # Tenon stands back while a lease of its own name is live in any other namespace.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [karpenter-leader-election]
    verbs: [list]
  # Registration, taints and removal.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [update, patch, delete]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  # Pods are deleted, not evicted, only when a node's terminationGracePeriod runs out.
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tenon
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenon}
subjects:
  - {kind: ServiceAccount, name: tenon, namespace: kube-system}
---
# The lease has Karpenter's name, so that the two never act on one cluster at once.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tenon-leader-election
  namespace: kube-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [karpenter-leader-election]
    verbs: [get, update, patch]
  # RBAC cannot confine create to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tenon-leader-election
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenon-leader-election}
subjects:
  - {kind: ServiceAccount, name: tenon, namespace: kube-system}
