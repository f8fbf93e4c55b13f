# The right to add a reservation's toleration to a pending pod, and a policy that confines it to exactly that.
# Without this file, run Tenon with --reservations=false.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tenon-reservations
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods]}
  matchConditions:
    - name: is-tenon
      expression: request.userInfo.username == 'system:serviceaccount:kube-system:tenon'
  variables:
    - {name: before, expression: 'oldObject.spec.?tolerations.orValue([])'}
    - {name: after, expression: 'object.spec.?tolerations.orValue([])'}
    - {name: added, expression: 'variables.after[size(variables.before)]'}
  validations:
    - expression: oldObject.spec.?nodeName.orValue('') == ''
      message: Tenon may not change a pod that has a node
    - expression: >-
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
        ['labels', 'annotations', 'finalizers', 'ownerReferences', 'generateName'].all(field,
          dyn(object.metadata)[?field] == dyn(oldObject.metadata)[?field])
      message: Tenon may not change a pod's metadata
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tenon-reservations
spec:
  policyName: tenon-reservations
  validationActions: [Deny]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenon-reservations
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tenon-reservations
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenon-reservations}
subjects:
  - {kind: ServiceAccount, name: tenon, namespace: kube-system}
