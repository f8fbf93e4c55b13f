package fit

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// Rule names a check that a pod can fail.
type Rule string

// The rules, in the order in which a pool is checked.
const (
	RuleUnsupported  Rule = "unsupported"
	RuleNoPool       Rule = "no-pool"
	RuleEmptyPool    Rule = "empty-pool"
	RuleNodeAffinity Rule = "node-affinity"
	RuleVolume       Rule = "volume"
	RuleResources    Rule = "resources"
	RuleTaint        Rule = "taint"
	RuleAvailability Rule = "availability"
	RuleDaemonSet    Rule = "daemonset"
	RuleMinValues    Rule = "min-values"
	RuleTopology     Rule = "topology"
	RuleLimit        Rule = "limit"
)

// Reason says why a pod has no place: the pool that came nearest, and the rule that it failed.
type Reason struct {
	Pool   string
	Rule   Rule
	Detail string
	// Fix is the smallest change that would get the pod past the rule.
	Fix string
}

func (r Reason) String() string {
	if r.Pool == "" {
		return r.Detail
	}
	return fmt.Sprintf("NodePool %s: %s", r.Pool, r.Detail)
}

// Explain says why no new node can take the class's next pod.
func (c *Class) Explain(headroom Headroom) Reason {
	nearest := because(RuleNoPool, "no NodePool is ready to launch nodes; if there is one, its conditions say why",
		"create a NodePool, or mend the one that is not Ready")
	order := []Rule{
		RuleNoPool, RuleEmptyPool, RuleNodeAffinity, RuleVolume, RuleResources, RuleTaint,
		RuleAvailability, RuleDaemonSet, RuleMinValues, RuleTopology, RuleLimit,
	}
	for _, pool := range c.market.Pools {
		if reason := c.failureIn(pool, headroom); slices.Index(order, reason.Rule) > slices.Index(order, nearest.Rule) {
			nearest = reason
			nearest.Pool = pool.Name
		}
	}
	return nearest
}

func because(rule Rule, detail, fix string) Reason {
	return Reason{Rule: rule, Detail: detail, Fix: fix}
}

func (c *Class) failureIn(pool *model.Pool, headroom Headroom) Reason {
	m := c.market
	offers := m.byPool[pool]
	if offers.Empty() {
		return because(RuleEmptyPool, m.emptyPools[pool], "widen or remove that requirement of the pool")
	}
	if offers.And(m.matching(c.Shape.NodeTerms)).Empty() {
		unmet := c.unmet(offers)
		return because(RuleNodeAffinity, "none of its nodes has "+unmet,
			"allow "+unmet+" in the pool's requirements or labels, or drop it from the pod")
	}
	matching := offers.And(m.matching(c.reach.terms))
	if matching.Empty() {
		unmet := c.unmet(offers)
		return because(RuleVolume, "the pod's volumes need a node with "+unmet,
			"allow "+unmet+" in the pool's requirements and its class's subnets")
	}
	roomy := m.none()
	for i := range matching.And(m.viable).All() {
		if m.Offers[i].Room.Covers(c.Demand) {
			roomy.add(i)
		}
	}
	if roomy.Empty() {
		return c.shortage(matching)
	}
	if t, repelled := repelledBy(pool.Taints, c.reach.tolerations, c.reach.picky); repelled {
		return because(RuleTaint, "the pod does not tolerate its taint "+t.ToString(), taint.Remedy(t))
	}
	if m.Cheapest(roomy, c.Demand, func(i int) bool { return !headroom.usedUp(&m.Offers[i]) }) < 0 {
		return because(RuleAvailability, "no instance type that fits the pod is available just now",
			"wait, or allow more instance types, zones or capacity types in the pool")
	}
	return c.failureAmong(roomy, headroom)
}

// failureAmong explains a pod that the offers would hold if it were alone in the cluster.
func (c *Class) failureAmong(offers Set, headroom Headroom) Reason {
	reason := because(RuleDaemonSet, "a DaemonSet on its nodes shuts the pod out, by a host port or anti-affinity",
		"change the pod's host port or anti-affinity, or keep that DaemonSet off the pool")
	for _, cell := range c.Cells {
		here := cell.Offers.And(offers)
		best := c.market.Cheapest(here, c.Demand, func(i int) bool { return c.Admitted(i, cell) && !headroom.usedUp(&c.market.Offers[i]) })
		if best < 0 {
			if first := c.market.Cheapest(here, c.Demand, Any); first >= 0 && reason.Rule == RuleDaemonSet {
				if v := c.market.lacking(first, []Load{{c, cell, 1}}, c.Demand); v != nil {
					reason = because(RuleMinValues,
						fmt.Sprintf("the instance types that suit the pod have fewer than the %d values of %s that minValues asks for", v.Least, v.Key),
						"lower that minValues, or pass --min-values-policy BestEffort")
				}
			}
			continue
		}
		objection := c.objection(cell.Site)
		if follows := c.Follows(); objection == nil && len(follows) > 0 && c.hasLeaders(follows) {
			objection = follows[0]
		}
		offer := &c.market.Offers[best]
		if name, exceeded := headroom.Exceeded(offer.Pool.Name, offer.Type.Capacity); exceeded && objection == nil {
			return overLimit(offer, name, headroom)
		}
		if objection != nil {
			reason = because(RuleTopology, "no node that it can launch satisfies the "+objection.description,
				"make the "+objection.description+" a preference, or let the pool launch in more of its domains")
		} else if reason.Rule != RuleTopology {
			reason = because(RuleTopology, "the rules that tie the pod to others cannot all be met within its limits",
				"raise the pool's limits, or make one of the pod's spreads or affinities a preference")
		}
	}
	return reason
}

func overLimit(offer *Offer, name corev1.ResourceName, headroom Headroom) Reason {
	limit := offer.Pool.Limits[name]
	enough := limit - headroom[offer.Pool.Name][name] + Charged(offer.Type.Capacity, name)
	return because(RuleLimit, fmt.Sprintf("another node would pass its limit of %s %s", model.Quantity(name, limit), name),
		fmt.Sprintf("raise the pool's spec.limits.%s to %s, for one %s", name, model.Quantity(name, enough), offer.Type.Name))
}

// unmet names, for each term, the requirement at which the last offer drops out.
func (c *Class) unmet(offers Set) string {
	var unmet []string
	for _, term := range c.reach.terms {
		for i, r := range term {
			if offers.And(c.market.meeting(r)).Empty() {
				unmet = append(unmet, r.String())
				break
			}
			if offers.And(c.market.meeting(term[:i+1]...)).Empty() {
				unmet = append(unmet, r.String()+" along with the pod's other node requirements")
				break
			}
		}
	}
	return strings.Join(slices.Compact(unmet), ", or ")
}

// shortage names the first resource of which none of the offers has enough.
func (c *Class) shortage(offers Set) Reason {
	for d, name := range c.market.Dimensions {
		var most int64
		for i := range offers.All() {
			most = max(most, c.market.Offers[i].Room[d])
		}
		if c.Demand[d] > 0 && most == 0 {
			return because(RuleResources, fmt.Sprintf("the pod asks for %s, and none of its instance types has any to spare", name),
				fmt.Sprintf("drop the pod's request for %s", name))
		}
		if c.Demand[d] > most {
			asked, free := model.Quantity(name, c.Demand[d]), model.Quantity(name, most)
			return because(RuleResources,
				fmt.Sprintf("the pod asks for %s %s, and its instance types have at most %s free after DaemonSets", asked, name, free),
				fmt.Sprintf("lower the pod's request for %s to %s", name, free))
		}
	}
	return because(RuleResources, "no instance type has enough of all that the pod and the DaemonSets ask for at once",
		"lower one of the pod's requests")
}

// WhyEmpty names the requirement at which a pool runs out of instance types.
func WhyEmpty(pool *model.Pool) string {
	const fewValues = 6
	partial := *pool
	for i, r := range pool.Requirements {
		partial.Requirements = pool.Requirements[:i]
		before := offersOf(&partial, nil)
		partial.Requirements = pool.Requirements[:i+1]
		if len(before) == 0 || CanLaunch(&partial) {
			continue
		}
		values := sets.New[string]()
		for j := range before {
			if value, ok := before[j].Label(r.Key); ok {
				values.Insert(value)
			}
		}
		detail := "no instance type meets its requirement " + r.String()
		if len(values) > 0 && len(values) <= fewValues {
			detail += "; those that meet the earlier ones have " + strings.Join(sets.List(values), ", ")
		}
		return detail
	}
	return "no instance type agrees with its labels"
}

// hasLeaders is false only for the first pod of groups that select it, which may start anywhere.
func (c *Class) hasLeaders(follows []*Group) bool {
	return slices.ContainsFunc(follows, func(g *Group) bool { return g.total > 0 || !slices.Contains(c.Leads(), g) })
}
