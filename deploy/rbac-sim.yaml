# Generated from chart/templates/rbac-sim.yaml. Do not edit.
# What `tenon run --cloud sim` needs beyond rbac.yaml. Leave it out of a cluster with real nodes.
apiVersion: v1
kind: Namespace
metadata:
  name: tenon-sim
---
# A real node registers itself; the simulated cloud does it for its instances.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenon-sim
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [create]
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tenon-sim
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenon-sim}
subjects:
  - {kind: ServiceAccount, name: tenon, namespace: kube-system}
---
# Instances are kept as ConfigMaps, so that they outlive the controller.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tenon-sim
  namespace: tenon-sim
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tenon-sim
  namespace: tenon-sim
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenon-sim}
subjects:
  - {kind: ServiceAccount, name: tenon, namespace: kube-system}
