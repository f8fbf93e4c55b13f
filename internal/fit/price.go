package fit

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// Prices returns what each node's offering costs now, or else what it cost at its launch. It leaves out a node whose price is not known.
func Prices(snapshot *model.Snapshot) map[*model.Node]model.Price {
	type key struct{ pool, name string }
	types := map[key]*model.InstanceType{}
	// A node of no pool is priced as in the first pool, by name, that has its type.
	firstPool := map[string]string{}
	for _, pool := range slices.Concat(snapshot.Pools, snapshot.Static) {
		for _, t := range pool.InstanceTypes {
			types[key{pool.Name, t.Name}] = t
			if poolless := (key{name: t.Name}); types[poolless] == nil || pool.Name < firstPool[t.Name] {
				types[poolless], firstPool[t.Name] = t, pool.Name
			}
		}
	}
	prices := map[*model.Node]model.Price{}
	for _, node := range snapshot.Nodes {
		t := types[key{node.Pool, node.Labels[corev1.LabelInstanceTypeStable]}]
		if offering := offeringOf(node, t); offering != nil {
			prices[node] = offering.Price
		} else if node.Price > 0 {
			prices[node] = node.Price
		}
	}
	return prices
}

// offeringOf returns the first offering of a type, which may be nil, that agrees with a node's labels, or nil.
func offeringOf(node *model.Node, t *model.InstanceType) *model.Offering {
	if t == nil {
		return nil
	}
	zone := node.Labels[corev1.LabelTopologyZone]
	capacityType := cmp.Or(node.Labels[karpv1.LabelCapacityType], karpv1.CapacityTypeOnDemand)
	for i := range t.Offerings {
		if o := &t.Offerings[i]; (zone == "" || o.Zone == zone) && o.CapacityType == capacityType && agree(o.Labels, node.Labels) {
			return o
		}
	}
	return nil
}
