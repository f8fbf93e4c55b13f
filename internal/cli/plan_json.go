package cli

import (
	"encoding/json"
	"io"

	"tenon.sh/tenon/internal/plan"
)

// planJSON is the output of "tenon plan -o json". Scripts rely on its names, and on lists never being null.
type planJSON struct {
	NewNodes        []newNodeJSON `json:"newNodes"`
	HourlyCost      float64       `json:"hourlyCost"`
	Unschedulable   []refusalJSON `json:"unschedulable"`
	RemoveNodes     []removalJSON `json:"removeNodes"`
	HourlyCostAfter float64       `json:"hourlyCostAfter"`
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

func writePlanJSON(w io.Writer, p *plan.Outlook) error {
	out := planJSON{
		NewNodes:        make([]newNodeJSON, len(p.NewNodes)),
		HourlyCost:      p.HourlyCost().Dollars(),
		Unschedulable:   make([]refusalJSON, len(p.Unschedulable)),
		RemoveNodes:     make([]removalJSON, len(p.Removed)),
		HourlyCostAfter: p.CostAfter.Dollars(),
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
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(out)
}
