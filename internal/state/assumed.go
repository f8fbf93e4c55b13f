package state

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// Assumption is a claim that counts as capacity before the watch has shown it.
//
//	Assume ──► unconfirmed ──Confirm──► confirmed
//	                │                       │
//	                └── any watch event for the name, or Withdraw ──► gone
//
// Each step is safe to repeat or to miss.
type Assumption struct {
	Claim *karpv1.NodeClaim
	Since time.Time
	// Confirmed means that the API server is known to have stored the claim.
	Confirmed bool
}

// Assume records a claim that is about to be created. It reports false if the name is taken.
func (c *Cluster) Assume(claim *karpv1.NodeClaim, now time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.claims[types.NamespacedName{Name: claim.Name}] != nil || c.assumed[claim.Name] != nil {
		return false
	}
	c.assumed[claim.Name] = &Assumption{Claim: claim, Since: now}
	return true
}

// Confirm records that the API server had the claim at the given time.
func (c *Cluster) Confirm(name string, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if assumption := c.assumed[name]; assumption != nil {
		assumption.Confirmed, assumption.Since = true, now
	}
}

// Withdraw drops the assumption of a claim that is known not to exist.
func (c *Cluster) Withdraw(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.assumed, name)
}

// Assumptions lists the claims that the watch has yet to show, by name.
func (c *Cluster) Assumptions() []Assumption {
	c.mu.Lock()
	defer c.mu.Unlock()
	var list []Assumption
	for _, assumption := range c.assumed {
		list = append(list, *assumption)
	}
	slices.SortFunc(list, func(a, b Assumption) int { return strings.Compare(a.Claim.Name, b.Claim.Name) })
	return list
}
