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
	// A node of no pool is priced as in the first pool that has its type.
	types, first := map[[2]string]*model.InstanceType{}, map[string]string{}
	for _, pool := range slices.Concat(snapshot.Pools, snapshot.Static) {
		for _, t := range pool.InstanceTypes {
			types[[2]string{pool.Name, t.Name}] = t
			if others := [2]string{"", t.Name}; types[others] == nil || pool.Name < first[t.Name] {
				types[others], first[t.Name] = t, pool.Name
			}
		}
	}
	prices := map[*model.Node]model.Price{}
	for _, node := range snapshot.Nodes {
		if node.Price > 0 {
			prices[node] = node.Price
		}
		t := types[[2]string{node.Pool, node.Labels[corev1.LabelInstanceTypeStable]}]
		for i := 0; t != nil && i < len(t.Offerings); i++ {
			o := &t.Offerings[i]
			if o.Zone == cmp.Or(node.Labels[corev1.LabelTopologyZone], o.Zone) &&
				o.CapacityType == cmp.Or(node.Labels[karpv1.LabelCapacityType], karpv1.CapacityTypeOnDemand) && agree(o.Labels, node.Labels) {
				prices[node] = o.Price
				break
			}
		}
	}
	return prices
}
