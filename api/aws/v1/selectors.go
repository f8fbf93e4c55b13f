package v1

// TagSelector matches resources that have all these tags. The value * matches any value.
//
// +kubebuilder:validation:MaxProperties=20
// +kubebuilder:validation:XValidation:rule="self.all(k, size(k) > 0 && size(self[k]) > 0)",message="a tag needs a key and a value; use * to match any value"
type TagSelector map[string]string

// SubnetSelectorTerm selects subnets.
//
// +kubebuilder:validation:XValidation:rule="has(self.id) != has(self.tags)",message="set exactly one of id and tags"
type SubnetSelectorTerm struct {
	// +optional
	Tags TagSelector `json:"tags,omitzero"`

	// The subnet's ID.
	// +optional
	// +kubebuilder:validation:Pattern=`^subnet-[0-9a-z]+$`
	ID string `json:"id,omitempty"`
}

// SecurityGroupSelectorTerm selects security groups.
//
// +kubebuilder:validation:XValidation:rule="[has(self.id), has(self.name), has(self.tags)].exists_one(set, set)",message="set exactly one of id, name and tags"
type SecurityGroupSelectorTerm struct {
	// +optional
	Tags TagSelector `json:"tags,omitzero"`

	// The group's ID.
	// +optional
	// +kubebuilder:validation:Pattern=`^sg-[0-9a-z]+$`
	ID string `json:"id,omitempty"`

	// The group's name, which is not its Name tag.
	// +optional
	Name string `json:"name,omitempty"`
}

// AMISelectorTerm selects machine images.
//
// +kubebuilder:validation:XValidation:rule="has(self.alias) || has(self.id) || has(self.name) || has(self.tags) || has(self.ssmParameter)",message="set one of alias, id, name, tags and ssmParameter"
// +kubebuilder:validation:XValidation:rule="!has(self.id) || !(has(self.alias) || has(self.name) || has(self.owner) || has(self.tags))",message="id cannot be combined with alias, name, owner or tags"
// +kubebuilder:validation:XValidation:rule="!has(self.alias) || !(has(self.name) || has(self.owner) || has(self.tags))",message="alias cannot be combined with name, owner or tags"
type AMISelectorTerm struct {
	// An image published by AWS, as family@version: al2023@v20250915, say, or
	// bottlerocket@latest.
	// +optional
	// +kubebuilder:validation:MaxLength=30
	// +kubebuilder:validation:XValidation:rule="self.matches('^(al2|al2023|bottlerocket|windows2019|windows2022|windows2025)@[^@]+$')",message="write family@version, where the family is al2, al2023, bottlerocket, windows2019, windows2022 or windows2025"
	// +kubebuilder:validation:XValidation:rule="!self.startsWith('windows') || self.endsWith('@latest')",message="the only version of a Windows alias is latest"
	Alias string `json:"alias,omitempty"`

	// The image's ID.
	// +optional
	// +kubebuilder:validation:Pattern=`^ami-[0-9a-z]+$`
	ID string `json:"id,omitempty"`

	// The image's name, which may contain wildcards.
	// +optional
	Name string `json:"name,omitempty"`

	// The image's owner: an account ID, self, amazon or aws-marketplace.
	// +optional
	Owner string `json:"owner,omitempty"`

	// +optional
	Tags TagSelector `json:"tags,omitzero"`

	// The SSM parameter that holds the image's ID.
	// +optional
	SSMParameter string `json:"ssmParameter,omitempty"`
}

// CapacityReservationSelectorTerm selects capacity reservations.
//
// +kubebuilder:validation:XValidation:rule="has(self.id) || has(self.tags) || has(self.instanceMatchCriteria)",message="set one of id, tags and instanceMatchCriteria"
// +kubebuilder:validation:XValidation:rule="!has(self.id) || !(has(self.tags) || has(self.ownerID) || has(self.instanceMatchCriteria))",message="id cannot be combined with other fields"
type CapacityReservationSelectorTerm struct {
	// The reservation's ID.
	// +optional
	// +kubebuilder:validation:Pattern=`^cr-[0-9a-z]+$`
	ID string `json:"id,omitempty"`

	// +optional
	Tags TagSelector `json:"tags,omitzero"`

	// The account that owns the reservation.
	// +optional
	// +kubebuilder:validation:Pattern=`^[0-9]{12}$`
	OwnerID string `json:"ownerID,omitempty"`

	// Which launches the reservation accepts.
	// +optional
	// +kubebuilder:validation:Enum=open;targeted
	InstanceMatchCriteria string `json:"instanceMatchCriteria,omitempty"`
}

// PlacementGroupSelector names the placement group that instances join.
//
// +kubebuilder:validation:XValidation:rule="has(self.id) != has(self.name)",message="set exactly one of id and name"
type PlacementGroupSelector struct {
	// The group's name.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name,omitempty"`

	// The group's ID.
	// +optional
	// +kubebuilder:validation:Pattern=`^pg-[0-9a-z]+$`
	ID string `json:"id,omitempty"`
}
