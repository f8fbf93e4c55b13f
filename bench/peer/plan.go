package peer

import (
	"math"

	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
)

// Plan is the claims that Karpenter would create.
type Plan struct {
	// Stopped means that the deadline came before every pod was tried.
	Stopped bool

	claims []*scheduling.NodeClaim
}

// Nodes is the number of claims.
func (p *Plan) Nodes() int { return len(p.claims) }

// Placed is the number of pods that have a claim.
func (p *Plan) Placed() int {
	placed := 0
	for _, claim := range p.claims {
		placed += len(claim.Pods)
	}
	return placed
}

// HourlyCost is in dollars, if every claim gets the cheapest offering that it allows.
func (p *Plan) HourlyCost() float64 {
	cost := 0.0
	for _, claim := range p.claims {
		cheapest := math.Inf(1)
		for _, t := range claim.InstanceTypeOptions {
			for _, offering := range t.Offerings.Available().Compatible(claim.Requirements) {
				cheapest = min(cheapest, offering.Price)
			}
		}
		cost += cheapest
	}
	return cost
}
