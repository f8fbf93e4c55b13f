package fit

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"tenon.sh/tenon/internal/model"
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
}

func (r Reason) String() string {
	if r.Pool == "" {
		return r.Detail
	}
	return fmt.Sprintf("NodePool %s: %s", r.Pool, r.Detail)
}

// Explain says why no new node can take the class's next pod.
func (c *Class) Explain(headroom Headroom) Reason {
	nearest := Reason{Rule: RuleNoPool, Detail: "no NodePool is ready to launch nodes; if there is one, its conditions say why"}
	order := []Rule{RuleNoPool, RuleEmptyPool, RuleNodeAffinity, RuleVolume, RuleResources, RuleTaint, RuleAvailability, RuleDaemonSet, RuleMinValues, RuleTopology, RuleLimit}
	for _, pool := range c.market.Pools {
		if rule, detail := c.failureIn(pool, headroom); slices.Index(order, rule) > slices.Index(order, nearest.Rule) {
			nearest = Reason{Pool: pool.Name, Rule: rule, Detail: detail}
		}
	}
	return nearest
}

func (c *Class) failureIn(pool *model.Pool, headroom Headroom) (Rule, string) {
	m := c.market
	offers := m.byPool[pool]
	if offers.Empty() {
		return RuleEmptyPool, m.emptyPools[pool]
	}
	if offers.And(m.matching(c.Shape.NodeTerms)).Empty() {
		return RuleNodeAffinity, "none of its nodes has " + c.unmet(offers)
	}
	matching := offers.And(m.matching(c.reach.terms))
	if matching.Empty() {
		return RuleVolume, "the pod's volumes need a node with " + c.unmet(offers)
	}
	roomy := m.none()
	for i := range matching.And(m.viable).All() {
		if m.Offers[i].Room.Covers(c.Demand) {
			roomy.add(i)
		}
	}
	if roomy.Empty() {
		return RuleResources, c.shortage(matching)
	}
	if t, repelled := repelledBy(pool.Taints, c.reach.tolerations, c.reach.picky); repelled {
		return RuleTaint, "the pod does not tolerate its taint " + t.ToString()
	}
	if m.Cheapest(roomy, c.Demand, func(i int) bool { return !headroom.usedUp(&m.Offers[i]) }) < 0 {
		return RuleAvailability, "no instance type that fits the pod is available just now"
	}
	return c.failureAmong(roomy, headroom)
}

// failureAmong explains a pod that the offers would hold if it were alone in the cluster.
func (c *Class) failureAmong(offers Set, headroom Headroom) (Rule, string) {
	rule, detail := RuleDaemonSet, "a DaemonSet on its nodes shuts the pod out, by a host port or anti-affinity"
	for _, cell := range c.Cells {
		here := cell.Offers.And(offers)
		best := c.market.Cheapest(here, c.Demand, func(i int) bool { return c.Admitted(i, cell) && !headroom.usedUp(&c.market.Offers[i]) })
		if best < 0 {
			if first := c.market.Cheapest(here, c.Demand, Any); first >= 0 && rule == RuleDaemonSet {
				if v := c.market.lacking(first, []Load{{c, cell, 1}}, c.Demand); v != nil {
					rule, detail = RuleMinValues, fmt.Sprintf("the instance types that suit the pod have fewer than the %d values of %s that minValues asks for", v.Least, v.Key)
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
			return RuleLimit, fmt.Sprintf("another node would pass its limit of %s %s", model.Quantity(name, offer.Pool.Limits[name]), name)
		}
		if objection != nil {
			rule, detail = RuleTopology, "no node that it can launch satisfies the "+objection.description
		} else if rule != RuleTopology {
			rule, detail = RuleTopology, "the rules that tie the pod to others cannot all be met within its limits"
		}
	}
	return rule, detail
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

func (c *Class) shortage(offers Set) string {
	for d, name := range c.market.Dimensions {
		var most int64
		for i := range offers.All() {
			most = max(most, c.market.Offers[i].Room[d])
		}
		if c.Demand[d] > 0 && most == 0 {
			return fmt.Sprintf("the pod asks for %s, and none of its instance types has any to spare", name)
		}
		if c.Demand[d] > most {
			return fmt.Sprintf("the pod asks for %s %s, and its instance types have at most %s free after DaemonSets",
				model.Quantity(name, c.Demand[d]), name, model.Quantity(name, most))
		}
	}
	return "no instance type has enough of all that the pod and the DaemonSets ask for at once"
}

// whyEmpty names the requirement at which a pool runs out of instance types.
func whyEmpty(pool *model.Pool) string {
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
