---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodeoverlays.karpenter.sh
spec:
  group: karpenter.sh
  names:
    categories:
    - karpenter
    kind: NodeOverlay
    listKind: NodeOverlayList
    plural: nodeoverlays
    shortNames:
    - overlays
    singular: nodeoverlay
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.weight
      name: Weight
      priority: 1
      type: integer
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: NodeOverlay changes the price or extended resources assumed for
          instance types.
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
            description: NodeOverlaySpec says which offerings change, and how.
            properties:
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: Extended resources that the instance types have.
                type: object
                x-kubernetes-validations:
                - message: an overlay cannot set cpu, memory, ephemeral-storage or
                    pods
                  rule: '[''cpu'', ''memory'', ''ephemeral-storage'', ''pods''].all(r,
                    !(r in self))'
              price:
                description: The hourly price to assume, as a decimal string.
                pattern: ^[0-9]+(\.[0-9]+)?$
                type: string
              priceAdjustment:
                description: A signed amount or percentage to add to the price, such
                  as +0.5 or -15%.
                pattern: ^([-+][0-9]*\.?[0-9]+|\+[0-9]*\.?[0-9]+%|-([0-9]{1,2}(\.[0-9]+)?|\.[0-9]+|100(\.0+)?)%)$
                type: string
              requirements:
                description: What an offering's labels, with those of the pool, must
                  satisfy.
                items:
                  description: Requirement narrows the values that one label may have.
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
                    operator:
                      description: How the label is compared with the values.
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
                  - message: operators In and NotIn need at least one entry in values
                    rule: '!(self.operator in [''In'', ''NotIn'']) || (has(self.values)
                      && size(self.values) > 0)'
                  - message: operators Gt, Lt, Gte and Lte need exactly one value,
                      a whole number of 0 or more
                    rule: '!(self.operator in [''Gt'', ''Lt'', ''Gte'', ''Lte''])
                      || (has(self.values) && size(self.values) == 1 && self.values[0].matches(''^[0-9]{1,18}$''))'
                maxItems: 100
                type: array
              weight:
                description: Where overlays overlap, the one with the highest weight
                  applies. No weight counts as 0.
                format: int32
                maximum: 10000
                minimum: 1
                type: integer
            required:
            - requirements
            type: object
            x-kubernetes-validations:
            - message: set price or priceAdjustment, not both
              rule: '!has(self.price) || !has(self.priceAdjustment)'
          status:
            description: NodeOverlayStatus says whether an overlay is in force.
            properties:
              conditions:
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
