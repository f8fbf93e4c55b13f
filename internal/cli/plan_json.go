package cli

import (
	"io"

	"tenon.sh/tenon/internal/offline"
)

// planJSON is the output of "tenon plan -o json". Scripts rely on its names, and on lists never being null.
type planJSON struct {
	NewNodes         []newNodeJSON `json:"newNodes"`
	HourlyCost       float64       `json:"hourlyCost"`
	Unschedulable    []refusalJSON `json:"unschedulable"`
	RemoveNodes      []removalJSON `json:"removeNodes"`
	HourlyCostAfter  float64       `json:"hourlyCostAfter"`
	HourlyCostBefore float64       `json:"hourlyCostBefore"`
	Evictions        int           `json:"evictions"`
	DriftedNodes     []driftJSON   `json:"driftedNodes"`
	KeptNodes        []keptJSON    `json:"keptNodes"`
}

type driftJSON struct {
	Name    string `json:"name"`
	Reason  string `json:"reason"`
	Certain bool   `json:"certain"`
}

type keptJSON struct {
	Name        string  `json:"name"`
	Cause       string  `json:"cause"`
	Reason      string  `json:"reason"`
	HourlyPrice float64 `json:"hourlyPrice"`
}

type removalJSON struct {
	Name        string  `json:"name"`
	Reason      string  `json:"reason"`
	HourlyPrice float64 `json:"hourlyPrice"`
}

type newNodeJSON struct {
	NodePool     string   `json:"nodePool"`
	InstanceType string   `json:"instanceType"`
	Zone         string   `json:"zone"`
	CapacityType string   `json:"capacityType"`
	HourlyPrice  float64  `json:"hourlyPrice"`
	Pods         []string `json:"pods"`
}

type refusalJSON struct {
	Pod    string `json:"pod"`
	Reason string `json:"reason"`
	// NodePool is the pool that came nearest, if any, and Rule what the pod failed there.
	NodePool string `json:"nodePool"`
	Rule     string `json:"rule"`
}

func writePlanJSON(w io.Writer, p *offline.Outlook) error {
	out := planJSON{
		NewNodes:         make([]newNodeJSON, len(p.NewNodes)),
		HourlyCost:       p.HourlyCost().Dollars(),
		Unschedulable:    make([]refusalJSON, len(p.Unschedulable)),
		RemoveNodes:      make([]removalJSON, len(p.Removed)),
		HourlyCostAfter:  p.CostAfter.Dollars(),
		HourlyCostBefore: p.CostBefore.Dollars(),
		Evictions:        p.Evictions,
		DriftedNodes:     []driftJSON{},
		KeptNodes:        []keptJSON{},
	}
	for _, node := range p.Before.Nodes {
		if drift, ok := p.Drifts[node]; ok {
			out.DriftedNodes = append(out.DriftedNodes, driftJSON{node.Title(), drift.Reason, drift.Certain})
		}
		if stay, ok := p.Stays[node]; ok {
			out.KeptNodes = append(out.KeptNodes, keptJSON{node.Title(), string(stay.Cause), stay.Why, p.Prices[node].Dollars()})
		}
	}
	for i, removal := range p.Removed {
		out.RemoveNodes[i] = removalJSON{removal.Node.Name, string(removal.Reason), removal.Price.Dollars()}
	}
	for i, node := range p.NewNodes {
		pods := make([]string, len(node.Pods))
		for j, pod := range node.Pods {
			pods[j] = pod.Key()
		}
		out.NewNodes[i] = newNodeJSON{
			NodePool:     node.Pool.Name,
			InstanceType: node.Type.Name,
			Zone:         node.Offering.Zone,
			CapacityType: node.Offering.CapacityType,
			HourlyPrice:  node.Offering.Price.Dollars(),
			Pods:         pods,
		}
	}
	for i, refusal := range p.Unschedulable {
		out.Unschedulable[i] = refusalJSON{Pod: refusal.Pod.Key(), Reason: refusal.Reason.String(), NodePool: refusal.Reason.Pool, Rule: string(refusal.Reason.Rule)}
	}
	return writeJSON(w, out)
}
