package model

// Occupancy sums up a node's pods, so that a plan need look only at those that bear on it.
type Occupancy struct {
	Requests Resources
	// Daemons are DaemonSets' pods, Repelling those with anti-affinity, and Mounting those with volume claims.
	Daemons, Repelling, Mounting []*Pod
	// Labels are the pods' own. Repelled has a label of each pod that their anti-affinity may select.
	Labels, Repelled LabelFilter

	of []*Pod
}

// Occupancy sums up the node's pods. It costs nothing if Sum has been called since the node's pods last changed.
func (n *Node) Occupancy() *Occupancy {
	if o := n.occupancy; o != nil && len(o.of) == len(n.Pods) && (len(o.of) == 0 || &o.of[0] == &n.Pods[0]) {
		return o
	}
	o := &Occupancy{Requests: Resources{}, of: n.Pods}
	for _, pod := range n.Pods {
		o.Requests.Add(pod.Shape.Requests)
		if pod.DaemonSet != "" {
			o.Daemons = append(o.Daemons, pod)
		}
		if len(pod.Shape.AntiAffinity) > 0 {
			o.Repelling = append(o.Repelling, pod)
		}
		for _, term := range pod.Shape.AntiAffinity {
			o.Repelled.addSelected(term.Selector)
		}
		if len(pod.Claims) > 0 {
			o.Mounting = append(o.Mounting, pod)
		}
		for key, value := range pod.Shape.Labels {
			o.Labels.Add(key, value)
		}
	}
	return o
}

// Sum keeps the node's Occupancy. It is the last step in building one.
func (n *Node) Sum() { n.occupancy = n.Occupancy() }
