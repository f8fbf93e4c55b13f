---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodeclaims.karpenter.sh
spec:
  group: karpenter.sh
  names:
    categories:
    - karpenter
    kind: NodeClaim
    listKind: NodeClaimList
    plural: nodeclaims
    singular: nodeclaim
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels.node\.kubernetes\.io/instance-type
      name: Type
      type: string
    - jsonPath: .metadata.labels.karpenter\.sh/capacity-type
      name: Capacity
      type: string
    - jsonPath: .metadata.labels.topology\.kubernetes\.io/zone
      name: Zone
      type: string
    - jsonPath: .status.nodeName
      name: Node
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.imageID
      name: ImageID
      priority: 1
      type: string
    - jsonPath: .status.providerID
      name: ID
      priority: 1
      type: string
    - jsonPath: .metadata.labels.karpenter\.sh/nodepool
      name: NodePool
      priority: 1
      type: string
    - jsonPath: .spec.nodeClassRef.name
      name: NodeClass
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Drifted")].status
      name: Drifted
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: NodeClaim asks for one node and follows it from launch to removal.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: NodeClaimSpec describes the node that is wanted.
            properties:
              expireAfter:
                default: 720h
                description: |-
                  The age at which the node is replaced, in the units s, m and h (such as
                  720h), or Never.
                pattern: ^(([0-9]+[smh])+|Never)$
                type: string
              nodeClassRef:
                description: The node class that holds the cloud's settings for the
                  node.
                properties:
                  group:
                    description: The class's API group, without a version, such as
                      karpenter.k8s.aws.
                    minLength: 1
                    pattern: ^[^/]*$
                    type: string
                  kind:
                    description: The class's kind, such as EC2NodeClass.
                    minLength: 1
                    type: string
                  name:
                    description: The class's name.
                    minLength: 1
                    type: string
                required:
                - group
                - kind
                - name
                type: object
              requirements:
                description: What the node's labels must satisfy. Entries for one
                  key all apply.
                items:
                  description: Requirement narrows the values that one node label
                    may have.
                  properties:
                    key:
                      description: The label's key.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                      type: string
                      x-kubernetes-validations:
                      - message: kubernetes.io/hostname is not known before a node
                          exists and cannot be required
                        rule: self != 'kubernetes.io/hostname'
                      - message: the karpenter.sh domain is reserved; use karpenter.sh/capacity-type
                          or a domain of your own
                        rule: self in ['karpenter.sh/capacity-type', 'karpenter.sh/nodepool']
                          || !(self.startsWith('karpenter.sh/') || self.contains('.karpenter.sh/'))
                      - message: the karpenter.k8s.aws domain is reserved for its
                          well-known labels; check the spelling or use a domain of
                          your own
                        rule: 'self.startsWith(''karpenter.k8s.aws/'') ? self.substring(18)
                          in [''ec2nodeclass'', ''instance-family'', ''instance-size'',
                          ''instance-category'', ''instance-generation'', ''instance-capability-flex'',
                          ''instance-cpu'', ''instance-memory'', ''instance-cpu-manufacturer'',
                          ''instance-cpu-sustained-clock-speed-mhz'', ''instance-hypervisor'',
                          ''instance-encryption-in-transit-supported'', ''nitro-sandbox'',
                          ''instance-local-nvme'', ''instance-ebs-bandwidth'', ''instance-network-bandwidth'',
                          ''instance-gpu-name'', ''instance-gpu-manufacturer'', ''instance-gpu-count'',
                          ''instance-gpu-memory'', ''instance-accelerator-name'',
                          ''instance-accelerator-manufacturer'', ''instance-accelerator-count'',
                          ''instance-tenancy'', ''capacity-reservation-id'', ''capacity-reservation-type'',
                          ''capacity-reservation-interruptible'', ''placement-group-id'',
                          ''placement-group-partition''] : !self.contains(''.karpenter.k8s.aws/'')'
                      - message: the karpenter.kwok.sh domain is reserved for its
                          well-known labels; check the spelling or use a domain of
                          your own
                        rule: 'self.startsWith(''karpenter.kwok.sh/'') ? self.substring(18)
                          in [''kwoknodeclass'', ''instance-cpu'', ''instance-memory'',
                          ''instance-family'', ''instance-size''] : !self.contains(''.karpenter.kwok.sh/'')'
                    minValues:
                      description: |-
                        The instance types offered at a launch must have at least this many
                        different values of the label between them.
                      maximum: 50
                      minimum: 1
                      type: integer
                    operator:
                      description: |-
                        How the label is compared with the values. NotIn and DoesNotExist also
                        match a node that lacks the label.
                      enum:
                      - In
                      - NotIn
                      - Exists
                      - DoesNotExist
                      - Gt
                      - Lt
                      - Gte
                      - Lte
                      type: string
                    values:
                      description: What the label is compared with.
                      items:
                        description: LabelValue is the value of a label.
                        maxLength: 63
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - key
                  - operator
                  type: object
                  x-kubernetes-validations:
                  - message: operator In needs at least one entry in values
                    rule: self.operator != 'In' || (has(self.values) && size(self.values)
                      > 0)
                  - message: operators Gt, Lt, Gte and Lte need exactly one value,
                      a whole number of 0 or more
                    rule: '!(self.operator in [''Gt'', ''Lt'', ''Gte'', ''Lte''])
                      || (has(self.values) && size(self.values) == 1 && self.values[0].matches(''^[0-9]{1,18}$''))'
                  - message: minValues is larger than the number of values; list more
                      values or lower it
                    rule: self.operator != 'In' || !has(self.minValues) || !has(self.values)
                      || size(self.values) >= self.minValues
                maxItems: 100
                type: array
              resources:
                description: ResourceRequirements is the room that a node must have.
                properties:
                  requests:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: The least that the node must have allocatable.
                    type: object
                type: object
              startupTaints:
                description: |-
                  Taints that the node starts with and that something else removes, such as
                  a network agent. Pods need not tolerate them.
                items:
                  description: |-
                    The node this Taint is attached to has the "effect" on
                    any pod that does not tolerate the Taint.
                  properties:
                    effect:
                      description: |-
                        Required. The effect of the taint on pods
                        that do not tolerate the taint.
                        Valid effects are NoSchedule, PreferNoSchedule and NoExecute.
                      type: string
                    key:
                      description: Required. The taint key to be applied to a node.
                      type: string
                    timeAdded:
                      description: TimeAdded represents the time at which the taint
                        was added.
                      format: date-time
                      type: string
                    value:
                      description: The taint value corresponding to the taint key.
                      type: string
                  required:
                  - effect
                  - key
                  type: object
                  x-kubernetes-validations:
                  - message: effect must be NoSchedule, PreferNoSchedule or NoExecute
                    rule: self.effect in ['NoSchedule', 'PreferNoSchedule', 'NoExecute']
                  - message: key must not be empty
                    rule: size(self.key) > 0
                type: array
              taints:
                description: Taints of the node, which pods must tolerate.
                items:
                  description: |-
                    The node this Taint is attached to has the "effect" on
                    any pod that does not tolerate the Taint.
                  properties:
                    effect:
                      description: |-
                        Required. The effect of the taint on pods
                        that do not tolerate the taint.
                        Valid effects are NoSchedule, PreferNoSchedule and NoExecute.
                      type: string
                    key:
                      description: Required. The taint key to be applied to a node.
                      type: string
                    timeAdded:
                      description: TimeAdded represents the time at which the taint
                        was added.
                      format: date-time
                      type: string
                    value:
                      description: The taint value corresponding to the taint key.
                      type: string
                  required:
                  - effect
                  - key
                  type: object
                  x-kubernetes-validations:
                  - message: effect must be NoSchedule, PreferNoSchedule or NoExecute
                    rule: self.effect in ['NoSchedule', 'PreferNoSchedule', 'NoExecute']
                  - message: key must not be empty
                    rule: size(self.key) > 0
                type: array
              terminationGracePeriod:
                description: |-
                  The longest that a drain may take, in the units s, m and h (such as 48h).
                  Pods are deleted in time to meet it, whatever protects them. Without it a
                  drain has no deadline.
                pattern: ^([0-9]+[smh])+$
                type: string
            required:
            - nodeClassRef
            - requirements
            type: object
            x-kubernetes-validations:
            - message: a NodeClaim's spec cannot change; create another claim
              rule: self == oldSelf
          status:
            description: NodeClaimStatus is what has become of a claim.
            properties:
              allocatable:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: The part of the capacity that pods can use, as estimated
                  at launch.
                type: object
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: The node's capacity, as estimated at launch.
                type: object
              conditions:
                description: The stages reached. Ready sums up Launched, Registered
                  and Initialized.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              imageID:
                description: The image that the instance started from.
                type: string
              lastPodEventTime:
                description: When a pod other than a DaemonSet's last came to the
                  node or left it.
                format: date-time
                type: string
              nodeName:
                description: The Node's name, once it is registered.
                type: string
              providerID:
                description: The cloud's ID for the instance, which pairs the claim
                  with its Node.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
