package fit

import "tenon.sh/tenon/internal/model"

type groupKind int

const (
	// A cap bounds the selected pods in any domain that has a holder of the
	// rule: anti-affinity, a host port, or a spread over hosts.
	kindCap groupKind = iota
	// kindAvoid is a cap that binds only its holders.
	kindAvoid
	kindSpread
	kindAffinity
)

// Group is the pods that one rule counts.
type Group struct {
	// ID numbers the groups of a market in the order in which they arose.
	ID int
	// Limit is a cap's bound on the selected pods.
	Limit int

	kind groupKind
	// description names the rule in a reason.
	description string
	// partition is nil for a rule over hosts, which each node's Tally counts.
	partition *partition
	selectors []model.PodSelector
	// port selects, in place of the selectors, the pods whose ports clash with it.
	port *model.HostPort
	// spreads marks a spread of either kind, over hosts or over domains.
	spreads bool

	byDomain []census
	total    int
	// domains are those over which a spread's skew is measured.
	domains []int
}

// census counts, in one domain, the pods that a rule selects and those that carry it.
type census struct{ selected, holders int }

func (g *Group) in(domain int) *census {
	for len(g.byDomain) <= domain {
		g.byDomain = append(g.byDomain, census{})
	}
	return &g.byDomain[domain]
}

// tie is one shape's part in one group.
type tie struct {
	group *Group
	// selected pods are counted by the rule; holders are bound by it.
	selected, holds bool
	// metByDaemon marks a host affinity that a DaemonSet satisfies on every offer of the class.
	metByDaemon bool
	// strength is how many preferences the pod gives up before this one goes.
	strength            int
	maxSkew, minDomains int
}

// required is the strength of a rule that is never given up.
const required = Unbounded

func (c *census) add(t tie, pods int) {
	if t.selected {
		c.selected += pods
	}
	if t.holds {
		c.holders += pods
	}
}

// count records that pods with these ties came to a site, or left it.
func count(ties []tie, site *Site, pods int) {
	for _, t := range ties {
		if p := t.group.partition; p != nil {
			domain := site.domainIn(p)
			if domain == noDomain {
				continue
			}
			t.group.in(domain).add(t, pods)
		}
		if t.selected {
			t.group.total += pods
		}
	}
}
