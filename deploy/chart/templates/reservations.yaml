{{- if and .Values.reservations (not .Values.shadow) }}
# The right to patch pods, and a policy that confines it to two edits: adding a reservation's toleration to a pending
# pod, and releasing a pod from its ReplicaSet or giving it back. Without this file, run Tenon with
# --reservations=false, and do not use tenon.sh/surge.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .Release.Name }}-reservations
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods]}
  matchConditions:
    - name: is-tenon
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ .Release.Name }}'
  variables:
    - {name: before, expression: 'oldObject.spec.?tolerations.orValue([])'}
    - {name: after, expression: 'object.spec.?tolerations.orValue([])'}
    - {name: added, expression: 'variables.after[size(variables.before)]'}
    - {name: labelsBefore, expression: 'oldObject.metadata.?labels.orValue({})'}
    - {name: labelsAfter, expression: 'object.metadata.?labels.orValue({})'}
    - {name: notesBefore, expression: 'oldObject.metadata.?annotations.orValue({})'}
    - {name: notesAfter, expression: 'object.metadata.?annotations.orValue({})'}
    - {name: hashBefore, expression: "variables.labelsBefore[?'pod-template-hash'].orValue('')"}
    - {name: hashAfter, expression: "variables.labelsAfter[?'pod-template-hash'].orValue('')"}
    - {name: noteBefore, expression: "variables.notesBefore[?'tenon.sh/surged'].orValue('')"}
    - {name: noteAfter, expression: "variables.notesAfter[?'tenon.sh/surged'].orValue('')"}
    # The hash moves between the label and the annotation, and never takes another value.
    - name: surge
      expression: >-
        variables.before == variables.after && (
        variables.hashBefore != '' && variables.hashAfter == '' && variables.noteAfter.endsWith('/' + variables.hashBefore) ||
        variables.hashBefore == '' && variables.hashAfter != '' && variables.noteAfter == '' && variables.noteBefore.endsWith('/' + variables.hashAfter))
  validations:
    - expression: variables.surge || oldObject.spec.?nodeName.orValue('') == ''
      message: Tenon may not change a pod that has a node
    - expression: >-
        variables.surge ||
        size(variables.after) == size(variables.before) + 1 &&
        variables.before.all(t, t in variables.after)
      message: Tenon may only append one toleration to a pod
    - expression: >-
        size(variables.after) <= size(variables.before) ||
        variables.added.?key.orValue('') == 'tenon.sh/reserved' &&
        variables.added.?operator.orValue('') == 'Equal' &&
        variables.added.?effect.orValue('') == 'NoSchedule' &&
        !(variables.added in variables.before)
      message: Tenon may only add a toleration of one tenon.sh/reserved taint, once
    # Whole maps are compared, so that fields of later Kubernetes releases are covered too.
    - expression: >-
        dyn(object.spec).all(field, field == 'tolerations' || field in dyn(oldObject.spec) && dyn(object.spec)[field] == dyn(oldObject.spec)[field]) &&
        dyn(oldObject.spec).all(field, field in dyn(object.spec))
      message: Tenon may not change anything in a pod's spec but its tolerations
    - expression: >-
        ['finalizers', 'ownerReferences', 'generateName'].all(field, dyn(object.metadata)[?field] == dyn(oldObject.metadata)[?field]) &&
        [variables.labelsBefore, variables.labelsAfter].all(labels, labels.all(key,
          variables.surge && key == 'pod-template-hash' || variables.labelsBefore[?key] == variables.labelsAfter[?key])) &&
        [variables.notesBefore, variables.notesAfter].all(notes, notes.all(key,
          variables.surge && key == 'tenon.sh/surged' || variables.notesBefore[?key] == variables.notesAfter[?key]))
      message: Tenon may not change a pod's metadata
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .Release.Name }}-reservations
spec:
  policyName: {{ .Release.Name }}-reservations
  validationActions: [Deny]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-reservations
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-reservations
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Name }}-reservations}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
{{- end }}
