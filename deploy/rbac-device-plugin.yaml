# Generated from chart/templates/rbac-device-plugin.yaml. Do not edit.
# What `tenon run --nvidia-device-plugin=tolerate|manage` needs beyond rbac.yaml. Leave it out otherwise: whoever
# can write a DaemonSet can run anything on every node.
#
# tolerate: the existing plugin may have any name and namespace. If you know its name, add it as resourceNames.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenon-device-plugin-tolerate
rules:
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tenon-device-plugin-tolerate
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenon-device-plugin-tolerate}
subjects:
  - {kind: ServiceAccount, name: tenon, namespace: kube-system}
---
# manage
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tenon-device-plugin-manage
  namespace: kube-system
rules:
  - apiGroups: [apps]
    resources: [daemonsets]
    resourceNames: [nvidia-device-plugin-daemonset]
    verbs: [patch, delete]
  # RBAC cannot confine create to one name.
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tenon-device-plugin-manage
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenon-device-plugin-manage}
subjects:
  - {kind: ServiceAccount, name: tenon, namespace: kube-system}
