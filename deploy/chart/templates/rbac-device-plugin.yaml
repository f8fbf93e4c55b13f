{{- if and (ne .Values.nvidiaDevicePlugin "off") (not .Values.shadow) }}
# What `tenon run --nvidia-device-plugin=tolerate|manage` needs beyond rbac.yaml. Leave it out otherwise: whoever
# can write a DaemonSet can run anything on every node.
#
# tolerate: the existing plugin may have any name and namespace. If you know its name, add it as resourceNames.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-device-plugin-tolerate
rules:
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-device-plugin-tolerate
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Name }}-device-plugin-tolerate}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
{{- if eq .Values.nvidiaDevicePlugin "manage" }}
---
# manage
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .Release.Name }}-device-plugin-manage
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
  name: {{ .Release.Name }}-device-plugin-manage
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name }}-device-plugin-manage}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
{{- end }}
{{- end }}
