# Each kind has a least valid object and what it becomes with defaults. A case is a merge patch (set) at a
# path (at) of that object. With "refused" it must fail with those words; with "update" it is a change.
- object:
    apiVersion: karpenter.sh/v1
    kind: NodePool
    spec: {template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}, requirements: []}}}
  defaults:
    spec:
      template: {spec: {expireAfter: 720h}}
      disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 0s, budgets: [{nodes: 10%}]}
  cases:
    - {at: spec.template.spec.requirements, set: null, refused: requirements}
    - {at: spec.template.spec.requirements, set: [{key: a, operator: NotIn}, {key: kubernetes.io/arch, operator: In, values: [a, ""], minValues: 2}]}
    - {at: spec.template.spec.requirements, set: [{key: karpenter.k8s.aws/instance-cpu, operator: Gte, values: ["0"]}]}
    - {at: spec.template.spec.requirements, set: [{key: karpenter.kwok.sh/instance-size, operator: Exists, minValues: 50}]}
    - {at: spec.template.spec.requirements, set: [{key: notkarpenter.sh/a, operator: Exists}, {key: karpenter.sh/capacity-type, operator: Exists}]}
    - {at: spec.template.spec.requirements, set: [{key: a, operator: In}], refused: at least one}
    - {at: spec.template.spec.requirements, set: [{key: a, operator: in, values: [b]}], refused: operator}
    - {at: spec.template.spec.requirements, set: [{key: a, operator: Gt}], refused: exactly one value}
    - {at: spec.template.spec.requirements, set: [{key: a, operator: Lt, values: ["-1"]}], refused: "requirements[0]"}
    - {at: spec.template.spec.requirements, set: [{key: a, operator: Lte, values: ["1", "2"]}], refused: exactly one value}
    - {at: spec.template.spec.requirements, set: [{key: a, operator: Gt, values: [2]}], refused: "values[0]"}
    - {at: spec.template.spec.requirements, set: [{key: a, operator: In, values: [b], minValues: 2}], refused: minValues}
    - {at: spec.template.spec.requirements, set: [{key: a, operator: Exists, minValues: 51}], refused: minValues}
    - {at: spec.template.spec.requirements, set: [{key: a, operator: In, values: [b c]}], refused: "values[0]"}
    - {at: spec.template.spec.requirements, set: [{key: a b, operator: Exists}], refused: key}
    - {at: spec.template.spec.requirements, set: [{key: kubernetes.io/hostname, operator: Exists}], refused: hostname}
    - {at: spec.template.spec.requirements, set: [{key: karpenter.sh/nodepool, operator: Exists}], refused: own name}
    - {at: spec.template.spec.requirements, set: [{key: x.karpenter.sh/a, operator: Exists}], refused: reserved}
    - {at: spec.template.spec.requirements, set: [{key: karpenter.k8s.aws/instance-famly, operator: Exists}], refused: spelling}
    - {at: spec.template.spec.requirements, set: [{key: karpenter.kwok.sh/a, operator: Exists}], refused: spelling}
    - {at: spec.template.metadata.labels, set: {team: a, node-role.kubernetes.io/x: "", karpenter.sh/capacity-type: spot, karpenter.k8s.aws/instance-size: large}}
    - {at: spec.template.metadata.labels, set: {team: a b}, refused: team}
    - {at: spec.template.metadata.labels, set: {karpenter.sh/nodepool: a}, refused: reserved}
    - {at: spec.template.metadata.labels, set: {karpenter.k8s.aws/a: a}, refused: reserved}
    - {at: spec.template.metadata.labels, set: {kubernetes.io/hostname: a}, refused: hostname}
    - {at: spec.template.spec.taints, set: [{key: a, effect: PreferNoSchedule}, {key: b, value: c, effect: NoExecute}]}
    - {at: spec.template.spec.taints, set: [{key: a}], refused: effect}
    - {at: spec.template.spec.taints, set: [{key: "", effect: NoSchedule}], refused: key}
    - {at: spec.template.spec.startupTaints, set: [{key: a, effect: Never}], refused: effect}
    - {at: spec.template.spec, set: {expireAfter: Never, terminationGracePeriod: 1h30m}}
    - {at: spec.template.spec.expireAfter, set: 30d, refused: expireAfter}
    - {at: spec.template.spec.expireAfter, set: 1.5h, refused: expireAfter}
    - {at: spec.template.spec.terminationGracePeriod, set: Never, refused: terminationGracePeriod}
    - {at: spec.template.spec.nodeClassRef.group, set: karpenter.k8s.aws/v1, refused: group}
    - {at: spec.template.spec.nodeClassRef.name, set: "", refused: name}
    - {at: spec.template.spec.nodeClassRef.name, set: other, update: true}
    - {at: spec.template.spec.nodeClassRef.kind, set: Other, update: true, refused: cannot change}
    - {at: spec.disruption, set: {consolidationPolicy: Balanced, consolidateAfter: Never, budgets: []}}
    - {at: spec.disruption.consolidationPolicy, set: WhenUnderutilized, refused: consolidationPolicy}
    - {at: spec.disruption.budgets, set: [{nodes: "500", schedule: "@daily", duration: 1h30m0s}, {nodes: 100%, reasons: [Empty], schedule: 0 9 * * mon-fri, duration: 8h}]}
    - {at: spec.disruption.budgets, set: [{nodes: 101%}], refused: nodes}
    - {at: spec.disruption.budgets, set: [{nodes: 5}], refused: nodes}
    - {at: spec.disruption.budgets, set: [{schedule: "@daily"}], refused: go together}
    - {at: spec.disruption.budgets, set: [{schedule: "* * * *", duration: 1h}], refused: schedule}
    - {at: spec.disruption.budgets, set: [{schedule: "@daily", duration: 30s}], refused: duration}
    - {at: spec.disruption.budgets, set: [{reasons: [Expired]}], refused: reasons}
    - {at: spec.disruption.budgets, set: [{reasons: [Empty, Empty]}], refused: reasons}
    - {at: spec, set: {weight: 100, limits: {cpu: 1000, memory: 1Ti, nodes: "5"}}}
    - {at: spec.limits.memory, set: 1TB, refused: memory}
    - {at: spec.weight, set: 0, refused: weight}
    - {at: spec.weight, set: 101, refused: weight}
    - {at: spec, set: {replicas: 0, limits: {nodes: 3}}}
    - {at: spec, set: {replicas: 1, limits: {nodes: 3, cpu: 3}}, refused: only nodes}
    - {at: spec, set: {replicas: 1, weight: 1}, refused: weight}
    - {at: spec.replicas, set: -1, refused: replicas}
    - {at: spec.replicas, set: 1, update: true, refused: cannot be added}

- object:
    apiVersion: karpenter.sh/v1
    kind: NodeClaim
    spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}, requirements: []}
  defaults: {spec: {expireAfter: 720h}}
  cases:
    - {at: spec.requirements, set: [{key: karpenter.sh/nodepool, operator: In, values: [a]}, {key: karpenter.k8s.aws/ec2nodeclass, operator: In, values: [a]}]}
    - {at: spec.resources.requests, set: {cpu: 1500m, pods: 3}}
    - {at: spec.requirements, set: [{key: karpenter.sh/initialized, operator: Exists}], refused: reserved}
    - {at: spec.nodeClassRef, set: null, refused: nodeClassRef}
    - {at: metadata.labels, set: {a: b}, update: true}
    - {at: spec.expireAfter, set: 1h, update: true, refused: cannot change}

- object:
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    spec:
      role: node
      amiSelectorTerms: [{alias: al2023@latest}]
      subnetSelectorTerms: [{tags: {cluster: a}}]
      securityGroupSelectorTerms: [{name: nodes}]
  defaults:
    spec: {metadataOptions: {httpEndpoint: enabled, httpProtocolIPv6: disabled, httpPutResponseHopLimit: 1, httpTokens: required}}
  cases:
    - {at: spec, set: {role: null, instanceProfile: p}}
    - {at: spec.role, set: other, update: true}
    - {at: spec.role, set: null, refused: exactly one of role}
    - {at: spec.role, set: "", refused: role}
    - {at: spec.instanceProfile, set: p, refused: exactly one of role}
    - {at: spec.subnetSelectorTerms, set: [], refused: subnetSelectorTerms}
    - {at: spec.subnetSelectorTerms, set: [{id: subnet-1}, {tags: {a: "*"}}]}
    - {at: spec.subnetSelectorTerms, set: [{id: subnet-1}, {id: subnet-2, tags: {a: b}}], refused: exactly one}
    - {at: spec.subnetSelectorTerms, set: [{tags: {a: ""}}], refused: key and a value}
    - {at: spec.securityGroupSelectorTerms, set: [{id: sg-1}, {name: a, tags: {a: b}}], refused: exactly one}
    - {at: spec.securityGroupSelectorTerms, set: [{}], refused: exactly one}
    - {at: spec.amiFamily, set: AL2023}
    - {at: spec.amiFamily, set: Custom}
    - {at: spec.amiFamily, set: AL2, refused: differs}
    - {at: spec, set: {amiFamily: AL2, amiSelectorTerms: [{id: ami-1}, {name: a, owner: self}, {ssmParameter: /a}]}}
    - {at: spec, set: {amiFamily: AL2, amiSelectorTerms: [{owner: self}]}, refused: set one of}
    - {at: spec, set: {amiFamily: AL2, amiSelectorTerms: [{id: ami-1, name: a}]}, refused: combined}
    - {at: spec.amiSelectorTerms, set: [{id: ami-1}], refused: set amiFamily}
    - {at: spec.amiSelectorTerms, set: [{alias: al2@latest}, {id: ami-1}], refused: only term}
    - {at: spec.amiSelectorTerms, set: [{alias: al2@latest, name: a}], refused: combined}
    - {at: spec.amiSelectorTerms, set: [{alias: al2@v1@v2}], refused: family@version}
    - {at: spec.amiSelectorTerms, set: [{alias: ubuntu@latest}], refused: family@version}
    - {at: spec.amiSelectorTerms, set: [{alias: windows2022@v1}], refused: latest}
    - {at: spec.capacityReservationSelectorTerms, set: [{id: cr-1}, {instanceMatchCriteria: open, ownerID: "123456789012"}]}
    - {at: spec.capacityReservationSelectorTerms, set: [{id: cr-1}, {id: cr-2, tags: {a: b}}], refused: combined}
    - {at: spec.capacityReservationSelectorTerms, set: [{ownerID: "123456789012"}], refused: set one of}
    - {at: spec.placementGroupSelector, set: {name: a}}
    - {at: spec.placementGroupSelector, set: {name: a, id: pg-1}, refused: exactly one}
    - {at: spec.tags, set: {team: ""}}
    - {at: spec.tags, set: {karpenter.sh/nodepool: a}, refused: set at launch}
    - {at: spec.tags, set: {kubernetes.io/cluster/a: owned}, refused: set at launch}
    - {at: spec.blockDeviceMappings, set: [{deviceName: a, rootVolume: true, ebs: {volumeSize: 18Ti}}, {deviceName: b, ebs: {snapshotID: s, volumeInitializationRate: 100}}]}
    - {at: spec.blockDeviceMappings, set: [{deviceName: a, ebs: {volumeSize: 59000Gi}}, {deviceName: b, ebs: {volumeSize: 64T}}]}
    - {at: spec.blockDeviceMappings, set: [{deviceName: a, ebs: {volumeSize: 59001Gi}}], refused: volumeSize}
    - {at: spec.blockDeviceMappings, set: [{deviceName: a, ebs: {volumeSize: 20}}], refused: volumeSize}
    - {at: spec.blockDeviceMappings, set: [{deviceName: a}], refused: ebs}
    - {at: spec.blockDeviceMappings, set: [{ebs: {volumeSize: 1Gi}}], refused: deviceName}
    - {at: spec.blockDeviceMappings, set: [{deviceName: a, ebs: {}}], refused: volumeSize or snapshotID}
    - {at: spec.blockDeviceMappings, set: [{deviceName: a, ebs: {volumeSize: 1Gi, volumeInitializationRate: 100}}], refused: needs a snapshotID}
    - {at: spec.blockDeviceMappings, set: [{deviceName: a, rootVolume: true, ebs: {snapshotID: s}}, {deviceName: b, rootVolume: true, ebs: {snapshotID: s}}], refused: only one}
    - {at: spec.metadataOptions.httpPutResponseHopLimit, set: 65, refused: httpPutResponseHopLimit}
    - {at: spec.networkInterfaces, set: [{networkCardIndex: 0, deviceIndex: 0, interfaceType: interface}, {networkCardIndex: 0, deviceIndex: 1, interfaceType: efa-only}]}
    - {at: spec.networkInterfaces, set: [{networkCardIndex: 0, deviceIndex: 0, interfaceType: efa-only}], refused: primary}
    - {at: spec.networkInterfaces, set: [{networkCardIndex: 0, deviceIndex: 0, interfaceType: interface}, {networkCardIndex: 0, deviceIndex: 0, interfaceType: efa-only}], refused: the same}
    - {at: spec.networkInterfaces, set: [{networkCardIndex: 1, deviceIndex: 0, interfaceType: efa-only}, {networkCardIndex: 1, deviceIndex: 1, interfaceType: efa-only}], refused: only one efa-only}
    - {at: spec.connectionTracking, set: {udpTimeout: 30}}
    - {at: spec.connectionTracking, set: {}, refused: set one of}
    - {at: spec.kubelet, set: {maxPods: 0, kubeReserved: {cpu: 100m, pid: "1000"}, evictionHard: {memory.available: 7.5%}, evictionSoft: {nodefs.available: 1Gi}, evictionSoftGracePeriod: {nodefs.available: 1m30s}}}
    - {at: spec.kubelet.kubeReserved, set: {gpu: "1"}, refused: can be reserved}
    - {at: spec.kubelet.systemReserved, set: {cpu: "-1"}, refused: systemReserved}
    - {at: spec.kubelet.evictionHard, set: {memory: 1Gi}, refused: signals}
    - {at: spec.kubelet.evictionHard, set: {memory.available: 101%}, refused: evictionHard}
    - {at: spec.kubelet.evictionSoft, set: {memory.available: 1Gi}, refused: needs an entry}
    - {at: spec.kubelet.evictionSoftGracePeriod, set: {memory.available: 1m}, refused: needs an entry}
    - {at: spec.kubelet, set: {imageGCHighThresholdPercent: 50, imageGCLowThresholdPercent: 50}, refused: must be above}

- object: {apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass}
  defaults:
    status: {conditions: [{type: Ready, status: "True", reason: Ready, message: "", lastTransitionTime: "1970-01-01T00:00:00Z"}]}
  cases:
    - {at: spec.nodeRegistrationDelay, set: 30s}
    - {at: spec.nodeRegistrationDelay, set: Never, refused: nodeRegistrationDelay}

- object: {apiVersion: karpenter.sh/v1alpha1, kind: NodeOverlay, spec: {requirements: []}}
  cases:
    - {at: spec, set: {price: "0.5", weight: 10000, capacity: {example.com/fuse: 1}, requirements: [{key: karpenter.sh/nodepool, operator: In, values: [a]}]}}
    - {at: spec.priceAdjustment, set: "-100%"}
    - {at: spec.priceAdjustment, set: "+1.2"}
    - {at: spec.priceAdjustment, set: "-101%", refused: priceAdjustment}
    - {at: spec.priceAdjustment, set: 10%, refused: priceAdjustment}
    - {at: spec, set: {price: "1", priceAdjustment: "+1"}, refused: not both}
    - {at: spec.capacity.cpu, set: 1, refused: cannot set}
    - {at: spec.requirements, set: [{key: a, operator: NotIn}], refused: at least one}
    - {at: spec.requirements, set: [{key: kubernetes.io/hostname, operator: Exists}], refused: hostname}

- object: {apiVersion: autoscaling.x-k8s.io/v1beta1, kind: CapacityBuffer, metadata: {namespace: default}, spec: {}}
  defaults: {spec: {provisioningStrategy: buffer.x-k8s.io/active-capacity}}
  cases:
    - {at: spec, set: {podTemplateRef: {name: a}, limits: {cpu: 4}}}
    - {at: spec, set: {scalableRef: {kind: Deployment, name: a}, percentage: 200}}
    - {at: spec, set: {podTemplateRef: {name: a}}, refused: replicas or limits}
    - {at: spec, set: {podTemplateRef: {name: a}, scalableRef: {kind: Deployment, name: a}, replicas: 1}, refused: not both}
    - {at: spec.replicas, set: -1, refused: replicas}
