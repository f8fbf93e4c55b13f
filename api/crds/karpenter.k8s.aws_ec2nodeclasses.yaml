---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: ec2nodeclasses.karpenter.k8s.aws
spec:
  group: karpenter.k8s.aws
  names:
    categories:
    - karpenter
    kind: EC2NodeClass
    listKind: EC2NodeClassList
    plural: ec2nodeclasses
    shortNames:
    - ec2nc
    - ec2ncs
    singular: ec2nodeclass
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.role
      name: Role
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: EC2NodeClass holds the AWS settings that nodes are launched with.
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
            description: |-
              EC2NodeClassSpec describes the instances of a class. In each list of selector
              terms, a resource is selected if it matches every field of some term.
            properties:
              amiFamily:
                description: |-
                  The kind of image, which decides the format of the user data and the
                  default disks. An alias implies it.
                enum:
                - AL2
                - AL2023
                - Bottlerocket
                - Custom
                - Windows2019
                - Windows2022
                - Windows2025
                maxLength: 16
                type: string
              amiSelectorTerms:
                description: The images that instances may start from.
                items:
                  description: AMISelectorTerm selects machine images.
                  properties:
                    alias:
                      description: |-
                        An image published by AWS, as family@version: al2023@v20250915, say, or
                        bottlerocket@latest.
                      maxLength: 30
                      type: string
                      x-kubernetes-validations:
                      - message: write family@version, where the family is al2, al2023,
                          bottlerocket, windows2019, windows2022 or windows2025
                        rule: self.matches('^(al2|al2023|bottlerocket|windows2019|windows2022|windows2025)@[^@]+$')
                      - message: the only version of a Windows alias is latest
                        rule: '!self.startsWith(''windows'') || self.endsWith(''@latest'')'
                    id:
                      description: The image's ID.
                      pattern: ^ami-[0-9a-z]+$
                      type: string
                    name:
                      description: The image's name, which may contain wildcards.
                      type: string
                    owner:
                      description: 'The image''s owner: an account ID, self, amazon
                        or aws-marketplace.'
                      type: string
                    ssmParameter:
                      description: The SSM parameter that holds the image's ID.
                      type: string
                    tags:
                      additionalProperties:
                        type: string
                      description: TagSelector matches resources that have all these
                        tags. The value * matches any value.
                      maxProperties: 20
                      type: object
                      x-kubernetes-validations:
                      - message: a tag needs a key and a value; use * to match any
                          value
                        rule: self.all(k, size(k) > 0 && size(self[k]) > 0)
                  type: object
                  x-kubernetes-validations:
                  - message: set one of alias, id, name, tags and ssmParameter
                    rule: has(self.alias) || has(self.id) || has(self.name) || has(self.tags)
                      || has(self.ssmParameter)
                  - message: id cannot be combined with alias, name, owner or tags
                    rule: '!has(self.id) || !(has(self.alias) || has(self.name) ||
                      has(self.owner) || has(self.tags))'
                  - message: alias cannot be combined with name, owner or tags
                    rule: '!has(self.alias) || !(has(self.name) || has(self.owner)
                      || has(self.tags))'
                maxItems: 30
                minItems: 1
                type: array
                x-kubernetes-validations:
                - message: an alias must be the only term; remove the others
                  rule: size(self) == 1 || self.all(t, !has(t.alias))
              associatePublicIPAddress:
                description: Whether an instance gets a public address. If unset,
                  its subnet decides.
                type: boolean
              blockDeviceMappings:
                description: The disks of an instance. Any entry replaces all the
                  family's default disks.
                items:
                  description: BlockDeviceMapping attaches one EBS volume.
                  properties:
                    deviceName:
                      description: The device, such as /dev/xvda.
                      minLength: 1
                      type: string
                    ebs:
                      description: BlockDevice describes an EBS volume.
                      properties:
                        deleteOnTermination:
                          description: Whether the volume is deleted with its instance.
                          type: boolean
                        encrypted:
                          description: Whether the volume is encrypted.
                          type: boolean
                        iops:
                          description: Provisioned operations a second.
                          format: int64
                          type: integer
                        kmsKeyID:
                          description: The KMS key that encrypts the volume.
                          type: string
                        snapshotID:
                          description: The snapshot that the volume is made from.
                          type: string
                        throughput:
                          description: Provisioned throughput, in MiB/s.
                          format: int64
                          type: integer
                        volumeInitializationRate:
                          description: How fast the snapshot is read into the volume,
                            in MiB/s.
                          format: int32
                          maximum: 300
                          minimum: 100
                          type: integer
                        volumeSize:
                          description: A whole number of Gi (up to 59000), G (64000),
                            Ti (58) or T (64).
                          pattern: ^(([1-9][0-9]{0,3}|[1-4][0-9]{4}|5[0-8][0-9]{3}|59000)Gi|([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-3][0-9]{3}|64000)G|([1-9]|[1-4][0-9]|5[0-8])Ti|([1-9]|[1-5][0-9]|6[0-4])T)$
                          type: string
                        volumeType:
                          description: The kind of volume.
                          enum:
                          - standard
                          - io1
                          - io2
                          - gp2
                          - gp3
                          - sc1
                          - st1
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: set volumeSize or snapshotID
                        rule: has(self.snapshotID) || has(self.volumeSize)
                      - message: volumeInitializationRate needs a snapshotID
                        rule: '!has(self.volumeInitializationRate) || (has(self.snapshotID)
                          && size(self.snapshotID) > 0)'
                    rootVolume:
                      description: Marks the disk that holds the kubelet's data.
                      type: boolean
                  required:
                  - deviceName
                  - ebs
                  type: object
                maxItems: 50
                type: array
                x-kubernetes-validations:
                - message: 'only one mapping can have rootVolume: true'
                  rule: size(self.filter(m, has(m.rootVolume) && m.rootVolume)) <=
                    1
              capacityReservationSelectorTerms:
                description: The capacity reservations that instances may use.
                items:
                  description: CapacityReservationSelectorTerm selects capacity reservations.
                  properties:
                    id:
                      description: The reservation's ID.
                      pattern: ^cr-[0-9a-z]+$
                      type: string
                    instanceMatchCriteria:
                      description: Which launches the reservation accepts.
                      enum:
                      - open
                      - targeted
                      type: string
                    ownerID:
                      description: The account that owns the reservation.
                      pattern: ^[0-9]{12}$
                      type: string
                    tags:
                      additionalProperties:
                        type: string
                      description: TagSelector matches resources that have all these
                        tags. The value * matches any value.
                      maxProperties: 20
                      type: object
                      x-kubernetes-validations:
                      - message: a tag needs a key and a value; use * to match any
                          value
                        rule: self.all(k, size(k) > 0 && size(self[k]) > 0)
                  type: object
                  x-kubernetes-validations:
                  - message: set one of id, tags and instanceMatchCriteria
                    rule: has(self.id) || has(self.tags) || has(self.instanceMatchCriteria)
                  - message: id cannot be combined with other fields
                    rule: '!has(self.id) || !(has(self.tags) || has(self.ownerID)
                      || has(self.instanceMatchCriteria))'
                maxItems: 30
                type: array
              connectionTracking:
                description: ConnectionTracking sets how many seconds an idle connection
                  is remembered.
                properties:
                  tcpEstablishedTimeout:
                    description: For established TCP connections.
                    format: int32
                    maximum: 432000
                    minimum: 60
                    type: integer
                  udpStreamTimeout:
                    description: For UDP flows with more than one exchange.
                    format: int32
                    maximum: 180
                    minimum: 60
                    type: integer
                  udpTimeout:
                    description: For other UDP flows.
                    format: int32
                    maximum: 60
                    minimum: 30
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: set one of tcpEstablishedTimeout, udpStreamTimeout and
                    udpTimeout
                  rule: has(self.tcpEstablishedTimeout) || has(self.udpStreamTimeout)
                    || has(self.udpTimeout)
              context:
                description: Passed to CreateFleet as its Context.
                type: string
              cpuOptions:
                description: CPUOptions configures an instance's processor.
                properties:
                  nestedVirtualization:
                    description: Whether the instance can run virtual machines of
                      its own.
                    enum:
                    - enabled
                    - disabled
                    type: string
                type: object
              detailedMonitoring:
                description: Turns on CloudWatch's detailed monitoring.
                type: boolean
              instanceProfile:
                description: An existing instance profile, in place of a role.
                minLength: 1
                type: string
              instanceStorePolicy:
                description: RAID0 puts ephemeral storage on the instance's local
                  disks.
                enum:
                - RAID0
                type: string
              ipPrefixCount:
                description: The number of address prefixes given to each interface
                  at launch.
                format: int32
                minimum: 0
                type: integer
              kubelet:
                description: KubeletConfiguration holds the kubelet settings that
                  bear on what fits on a node.
                properties:
                  clusterDNS:
                    description: The addresses of the cluster's DNS service.
                    items:
                      type: string
                    type: array
                  cpuCFSQuota:
                    description: Whether CPU limits are enforced.
                    type: boolean
                  evictionHard:
                    additionalProperties:
                      description: Threshold is a quantity or a percentage, such as
                        100Mi or 10%.
                      pattern: ^([0-9]{1,2}(\.[0-9]+)?%|100(\.0+)?%|\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?)$
                      type: string
                    description: The levels, by signal, below which pods are evicted
                      at once.
                    type: object
                    x-kubernetes-validations:
                    - message: the signals are memory.available, nodefs.available,
                        nodefs.inodesFree, imagefs.available, imagefs.inodesFree and
                        pid.available
                      rule: self.all(k, k in ['memory.available', 'nodefs.available',
                        'nodefs.inodesFree', 'imagefs.available', 'imagefs.inodesFree',
                        'pid.available'])
                  evictionMaxPodGracePeriod:
                    description: The most seconds that a pod gets to stop in a soft
                      eviction.
                    format: int32
                    type: integer
                  evictionSoft:
                    additionalProperties:
                      description: Threshold is a quantity or a percentage, such as
                        100Mi or 10%.
                      pattern: ^([0-9]{1,2}(\.[0-9]+)?%|100(\.0+)?%|\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?)$
                      type: string
                    description: The levels, by signal, below which pods are evicted
                      after a grace period.
                    type: object
                    x-kubernetes-validations:
                    - message: the signals are memory.available, nodefs.available,
                        nodefs.inodesFree, imagefs.available, imagefs.inodesFree and
                        pid.available
                      rule: self.all(k, k in ['memory.available', 'nodefs.available',
                        'nodefs.inodesFree', 'imagefs.available', 'imagefs.inodesFree',
                        'pid.available'])
                  evictionSoftGracePeriod:
                    additionalProperties:
                      description: GracePeriod is a Go duration, such as 1m30s.
                      pattern: ^(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|ms|s|m|h))+)$
                      type: string
                    description: How long each signal may stay below its soft level.
                    type: object
                    x-kubernetes-validations:
                    - message: the signals are memory.available, nodefs.available,
                        nodefs.inodesFree, imagefs.available, imagefs.inodesFree and
                        pid.available
                      rule: self.all(k, k in ['memory.available', 'nodefs.available',
                        'nodefs.inodesFree', 'imagefs.available', 'imagefs.inodesFree',
                        'pid.available'])
                  imageGCHighThresholdPercent:
                    description: The disk usage at which unused images start to be
                      removed.
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  imageGCLowThresholdPercent:
                    description: The disk usage at which the removal of images stops.
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  kubeReserved:
                    additionalProperties:
                      description: Reservation is a quantity of 0 or more, such as
                        100m or 1Gi.
                      pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                      type: string
                    description: Resources set aside for Kubernetes' own daemons.
                    type: object
                    x-kubernetes-validations:
                    - message: only cpu, memory, ephemeral-storage and pid can be
                        reserved
                      rule: self.all(k, k in ['cpu', 'memory', 'ephemeral-storage',
                        'pid'])
                  maxPods:
                    description: The most pods that a node runs.
                    format: int32
                    minimum: 0
                    type: integer
                  podsPerCore:
                    description: The most pods that a node runs for each vCPU; 0 sets
                      no bound.
                    format: int32
                    minimum: 0
                    type: integer
                  systemReserved:
                    additionalProperties:
                      description: Reservation is a quantity of 0 or more, such as
                        100m or 1Gi.
                      pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                      type: string
                    description: Resources set aside for the operating system.
                    type: object
                    x-kubernetes-validations:
                    - message: only cpu, memory, ephemeral-storage and pid can be
                        reserved
                      rule: self.all(k, k in ['cpu', 'memory', 'ephemeral-storage',
                        'pid'])
                type: object
                x-kubernetes-validations:
                - message: imageGCHighThresholdPercent must be above imageGCLowThresholdPercent
                  rule: '!has(self.imageGCHighThresholdPercent) || !has(self.imageGCLowThresholdPercent)
                    || self.imageGCHighThresholdPercent > self.imageGCLowThresholdPercent'
                - message: each signal in evictionSoft needs an entry in evictionSoftGracePeriod
                  rule: '!has(self.evictionSoft) || self.evictionSoft.all(k, has(self.evictionSoftGracePeriod)
                    && k in self.evictionSoftGracePeriod)'
                - message: each signal in evictionSoftGracePeriod needs an entry in
                    evictionSoft
                  rule: '!has(self.evictionSoftGracePeriod) || self.evictionSoftGracePeriod.all(k,
                    has(self.evictionSoft) && k in self.evictionSoft)'
              metadataOptions:
                default:
                  httpEndpoint: enabled
                  httpProtocolIPv6: disabled
                  httpPutResponseHopLimit: 1
                  httpTokens: required
                description: MetadataOptions configures an instance's metadata service.
                properties:
                  httpEndpoint:
                    default: enabled
                    description: Whether the service answers at all.
                    enum:
                    - enabled
                    - disabled
                    type: string
                  httpProtocolIPv6:
                    default: disabled
                    description: Whether it answers over IPv6.
                    enum:
                    - enabled
                    - disabled
                    type: string
                  httpPutResponseHopLimit:
                    default: 1
                    description: |-
                      How many network hops a token may travel. 1 keeps it from pods that have
                      their own network.
                    format: int64
                    maximum: 64
                    minimum: 1
                    type: integer
                  httpTokens:
                    default: required
                    description: Whether requests need a token (IMDSv2).
                    enum:
                    - required
                    - optional
                    type: string
                type: object
              networkInterfaces:
                description: The network interfaces that an instance is launched with.
                items:
                  description: NetworkInterface is one interface attached at launch.
                  properties:
                    deviceIndex:
                      description: The position on the card, counted from 0.
                      format: int32
                      minimum: 0
                      type: integer
                    interfaceType:
                      description: InterfaceType is a kind of network interface.
                      enum:
                      - interface
                      - efa-only
                      type: string
                    networkCardIndex:
                      description: The network card, counted from 0.
                      format: int32
                      minimum: 0
                      type: integer
                  required:
                  - deviceIndex
                  - interfaceType
                  - networkCardIndex
                  type: object
                maxItems: 150
                type: array
                x-kubernetes-validations:
                - message: 'add the primary interface: networkCardIndex 0, deviceIndex
                    0, interfaceType interface'
                  rule: size(self) == 0 || self.exists(n, n.networkCardIndex == 0
                    && n.deviceIndex == 0 && n.interfaceType == 'interface')
                - message: two interfaces have the same networkCardIndex and deviceIndex
                  rule: self.all(a, self.exists_one(b, a.networkCardIndex == b.networkCardIndex
                    && a.deviceIndex == b.deviceIndex))
                - message: a network card can have only one efa-only interface
                  rule: self.all(a, a.interfaceType != 'efa-only' || self.exists_one(b,
                    a.networkCardIndex == b.networkCardIndex && b.interfaceType ==
                    'efa-only'))
              placementGroupSelector:
                description: PlacementGroupSelector names the placement group that
                  instances join.
                properties:
                  id:
                    description: The group's ID.
                    pattern: ^pg-[0-9a-z]+$
                    type: string
                  name:
                    description: The group's name.
                    minLength: 1
                    type: string
                type: object
                x-kubernetes-validations:
                - message: set exactly one of id and name
                  rule: has(self.id) != has(self.name)
              role:
                description: The IAM role of the nodes, for which an instance profile
                  is made.
                minLength: 1
                type: string
              securityGroupSelectorTerms:
                description: The security groups of an instance. Every match is attached.
                items:
                  description: SecurityGroupSelectorTerm selects security groups.
                  properties:
                    id:
                      description: The group's ID.
                      pattern: ^sg-[0-9a-z]+$
                      type: string
                    name:
                      description: The group's name, which is not its Name tag.
                      type: string
                    tags:
                      additionalProperties:
                        type: string
                      description: TagSelector matches resources that have all these
                        tags. The value * matches any value.
                      maxProperties: 20
                      type: object
                      x-kubernetes-validations:
                      - message: a tag needs a key and a value; use * to match any
                          value
                        rule: self.all(k, size(k) > 0 && size(self[k]) > 0)
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of id, name and tags
                    rule: '[has(self.id), has(self.name), has(self.tags)].exists_one(set,
                      set)'
                maxItems: 30
                minItems: 1
                type: array
              subnetSelectorTerms:
                description: The subnets that instances may be launched in.
                items:
                  description: SubnetSelectorTerm selects subnets.
                  properties:
                    id:
                      description: The subnet's ID.
                      pattern: ^subnet-[0-9a-z]+$
                      type: string
                    tags:
                      additionalProperties:
                        type: string
                      description: TagSelector matches resources that have all these
                        tags. The value * matches any value.
                      maxProperties: 20
                      type: object
                      x-kubernetes-validations:
                      - message: a tag needs a key and a value; use * to match any
                          value
                        rule: self.all(k, size(k) > 0 && size(self[k]) > 0)
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of id and tags
                    rule: has(self.id) != has(self.tags)
                maxItems: 30
                minItems: 1
                type: array
              tags:
                additionalProperties:
                  type: string
                description: Tags for instances and the resources made with them.
                type: object
                x-kubernetes-validations:
                - message: a tag's key must not be empty
                  rule: '!('''' in self)'
                - message: eks:eks-cluster-name, karpenter.sh/nodepool, karpenter.sh/nodeclaim
                    and karpenter.k8s.aws/ec2nodeclass are set at launch; remove them
                  rule: '[''eks:eks-cluster-name'', ''karpenter.sh/nodepool'', ''karpenter.sh/nodeclaim'',
                    ''karpenter.k8s.aws/ec2nodeclass''].all(k, !(k in self))'
                - message: the kubernetes.io/cluster tag is set at launch; remove
                    it
                  rule: self.all(k, !k.startsWith('kubernetes.io/cluster'))
              userData:
                description: |-
                  User data to merge with the generated one, in the family's format. The
                  Custom family uses it as it is.
                type: string
            required:
            - amiSelectorTerms
            - securityGroupSelectorTerms
            - subnetSelectorTerms
            type: object
            x-kubernetes-validations:
            - message: set exactly one of role and instanceProfile
              rule: has(self.role) != has(self.instanceProfile)
            - message: set amiFamily, or select the AMI with an alias such as al2023@latest
              rule: has(self.amiFamily) || self.amiSelectorTerms.exists(t, has(t.alias))
            - message: amiFamily differs from the alias's family; remove it, make
                them agree, or use Custom
              rule: '!has(self.amiFamily) || self.amiFamily == ''Custom'' || self.amiSelectorTerms.all(t,
                !has(t.alias) || t.alias.startsWith(self.amiFamily.lowerAscii() +
                ''@''))'
          status:
            description: EC2NodeClassStatus is what a class's selectors found.
            properties:
              amis:
                description: The selected images, newest first.
                items:
                  description: AMI is an image and the instance types that it suits.
                  properties:
                    deprecated:
                      type: boolean
                    id:
                      type: string
                    name:
                      type: string
                    requirements:
                      description: What an instance type's labels must satisfy to
                        use the image.
                      items:
                        description: |-
                          A node selector requirement is a selector that contains values, a key, and an operator
                          that relates the key and values.
                        properties:
                          key:
                            description: The label key that the selector applies to.
                            type: string
                          operator:
                            description: |-
                              Represents a key's relationship to a set of values.
                              Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                            type: string
                          values:
                            description: |-
                              An array of string values. If the operator is In or NotIn,
                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                              the values array must be empty. If the operator is Gt or Lt, the values
                              array must have a single element, which will be interpreted as an integer.
                              This array is replaced during a strategic merge patch.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                        required:
                        - key
                        - operator
                        type: object
                      type: array
                  required:
                  - id
                  - requirements
                  type: object
                type: array
              capacityReservations:
                description: The selected capacity reservations.
                items:
                  description: CapacityReservation is capacity held for one instance
                    type in one zone.
                  properties:
                    availabilityZone:
                      type: string
                    endTime:
                      description: When the reservation ends, if it does.
                      format: date-time
                      type: string
                    id:
                      type: string
                    instanceMatchCriteria:
                      enum:
                      - open
                      - targeted
                      type: string
                    instanceType:
                      type: string
                    interruptible:
                      description: Whether its owner can take the capacity back.
                      type: boolean
                    ownerID:
                      type: string
                    reservationType:
                      default: default
                      enum:
                      - default
                      - capacity-block
                      type: string
                    state:
                      default: active
                      enum:
                      - active
                      - expiring
                      type: string
                  required:
                  - availabilityZone
                  - id
                  - instanceMatchCriteria
                  - instanceType
                  - ownerID
                  type: object
                type: array
              conditions:
                description: The class's health. Launches need Ready to be True.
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
              instanceProfile:
                description: The instance profile in use.
                type: string
              securityGroups:
                description: The selected security groups.
                items:
                  description: SecurityGroup identifies a security group.
                  properties:
                    id:
                      type: string
                    name:
                      type: string
                  required:
                  - id
                  type: object
                type: array
              subnets:
                description: The selected subnets, those with the most free addresses
                  first.
                items:
                  description: Subnet is a subnet and its zone.
                  properties:
                    id:
                      type: string
                    zone:
                      type: string
                    zoneID:
                      type: string
                  required:
                  - id
                  - zone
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
