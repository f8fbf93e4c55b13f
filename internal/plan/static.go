package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
)

// Fleet is Provision for all that a cluster lacks: the replicas of static pools, and room for pending pods and for buffers.
func Fleet(snapshot *model.Snapshot, options Options) *Plan {
	wider, stock := snapshot.WithPending(snapshot.Buffered), newStock(snapshot)
	var added []*model.Node
	byName := func(a, b *model.Pool) int { return strings.Compare(a.Name, b.Name) }
	for _, pool := range slices.SortedFunc(slices.Values(snapshot.Static), byName) {
		missing := pool.Replicas - countNodes(snapshot, pool, false)
		for range min(missing, StaticHeadroom(snapshot, pool), mostStocked) {
			node := stock.add(pool, "")
			if node == nil {
				break
			}
			added = append(added, node)
		}
	}
	wider.Nodes = slices.Concat(wider.Nodes, added)
	plan := Provision(wider, options)
	stock.buy(plan, added...)
	return plan
}

// StaticHeadroom is how many more claims a static pool's limit allows. Unlike other pools', it counts those that are being deleted.
func StaticHeadroom(snapshot *model.Snapshot, pool *model.Pool) int {
	if limit, limited := pool.Limits[model.ResourceNodes]; limited {
		return int(limit) - countNodes(snapshot, pool, true)
	}
	return math.MaxInt
}

func isStatic(snapshot *model.Snapshot, node *model.Node) bool {
	return slices.ContainsFunc(snapshot.Static, func(pool *model.Pool) bool { return pool.Name == node.Pool })
}

func countNodes(snapshot *model.Snapshot, pool *model.Pool, withDraining bool) (count int) {
	for _, node := range snapshot.Nodes {
		if node.Pool == pool.Name && (withDraining || !node.Draining) {
			count++
		}
	}
	return count
}

// mostStocked bounds the nodes that one plan launches for one static pool. The next plan launches more.
const mostStocked = 5000

// stock is the static nodes that a plan may launch.
type stock struct {
	// planned is by the node that stands for each in the plan's snapshot.
	planned map[*model.Node]NewNode
	// offers are each pool's available ones, cheapest first.
	offers map[*model.Pool][]fit.Offer
	// headroom counts only the places in capacity reservations. StaticHeadroom has the pools' limits.
	headroom fit.Headroom
}

func newStock(snapshot *model.Snapshot) *stock {
	s := &stock{planned: map[*model.Node]NewNode{}, offers: map[*model.Pool][]fit.Offer{}}
	if len(snapshot.Static) > 0 { // Other clusters are spared a walk over all nodes.
		s.headroom = fit.HeadroomOf(nil, snapshot.Nodes)
	}
	return s
}

// add returns a new node of a static pool, or nil if it can launch nothing just now. The claim leaves the cloud all the choice that
// the pool does, but for the zone if one is given and can be had. The node is expected to be the cheapest.
func (s *stock) add(pool *model.Pool, zone string) *model.Node {
	offer := s.cheapest(pool, zone)
	if offer == nil && zone != "" {
		return s.add(pool, "")
	}
	if offer == nil {
		return nil
	}
	s.headroom.Buy(offer, 1)
	planned := NewNode{
		Pool: pool, Type: offer.Type, Offering: offer.Offering, Static: true,
		Order: model.Order{Requirements: staticRequirements(pool, zone), Labels: offer.Custom},
	}
	node := planned.Launched(fmt.Sprintf("(new node %d)", len(s.planned)))
	node.Stage = model.Launching
	s.planned[node] = planned
	return node
}

// cheapest returns the best offer that can still be had, in the zone if one is given, or nil.
func (s *stock) cheapest(pool *model.Pool, zone string) *fit.Offer {
	offers, listed := s.offers[pool]
	if !listed {
		offers = slices.DeleteFunc(fit.OffersOf(pool), func(o fit.Offer) bool { return o.Offering.Unavailable })
		slices.SortStableFunc(offers, func(a, b fit.Offer) int {
			return cmp.Or(cmp.Compare(a.Price, b.Price), cmp.Compare(a.Type.Name, b.Type.Name), cmp.Compare(a.Offering.Zone, b.Offering.Zone))
		})
		s.offers[pool] = offers
	}
	for i := range offers {
		if offer := &offers[i]; (zone == "" || offer.Offering.Zone == zone) && s.headroom.Allows(offer) {
			return offer
		}
	}
	return nil
}

// staticRequirements are the pool's, narrowed to the zone if one is given and minValues does not ask for several.
func staticRequirements(pool *model.Pool, zone string) model.Requirements {
	requirements := model.Requirements{model.In(karpv1.LabelNodePool, pool.Name)}
	for _, r := range pool.Requirements {
		requirements = append(requirements, inclusive(r))
	}
	spansZones := func(r model.Requirement) bool { return r.Key == corev1.LabelTopologyZone && r.MinValues > 1 }
	if zone != "" && !slices.ContainsFunc(requirements, spansZones) {
		requirements = append(requirements, model.In(corev1.LabelTopologyZone, zone))
	}
	return requirements
}

// buy turns some of the stock into new nodes of a plan, each with the pods that it was given.
func (s *stock) buy(plan *Plan, nodes ...*model.Node) {
	pods := map[*model.Node][]*model.Pod{}
	plan.Existing = slices.DeleteFunc(plan.Existing, func(a Assignment) bool {
		_, isNew := s.planned[a.Node]
		pods[a.Node] = a.Pods
		return isNew
	})
	for _, node := range nodes {
		planned := s.planned[node]
		planned.Pods = pods[node]
		plan.NewNodes = append(plan.NewNodes, planned)
	}
}

// stockUp readies a successor for each due node of a static pool, in its zone, as far as the pool's limit goes.
func (d *disrupter) stockUp() {
	var added []*model.Node
	for _, pool := range d.snapshot.Static {
		d.staticRoom[pool.Name] = StaticHeadroom(d.snapshot, pool)
		for _, node := range d.Due {
			if node.Pool != pool.Name || d.staticRoom[pool.Name] <= 0 {
				continue
			}
			if successor := d.stock.add(pool, node.Labels[corev1.LabelTopologyZone]); successor != nil {
				d.successors[node] = successor
				added = append(added, successor)
			}
		}
	}
	d.snapshot.Nodes = slices.Concat(d.snapshot.Nodes, added)
}

// replaceStatic gives a node one successor in its own pool. Pods that do not fit there get other nodes.
func (d *disrupter) replaceStatic(m *member) {
	if len(d.allowed([]*member{m}, karpv1.DisruptionReasonDrifted)) == 0 {
		return
	}
	successor := d.hosts[d.successors[m.host.Node]]
	if room, ready := d.staticRoom[m.pool()]; ready && room <= 0 {
		d.result.Kept[m.host.Node] = "its pool's limits.nodes leaves no room for a replacement; set it above replicas"
		return
	}
	if successor == nil {
		d.result.Kept[m.host.Node] = "its static pool can launch nothing just now"
		return
	}
	// The successor is open for this trial alone, and is the first choice in it.
	successor.Closed, d.rank[successor] = false, math.Inf(-1)
	t := d.try([]*member{m}, true)
	successor.Closed = true
	if !t.complete {
		d.result.Kept[m.host.Node] = d.whyIncomplete(t)
		return
	}
	plan := t.resultBy(d.orders(t))
	d.stock.buy(plan, successor.Node)
	d.staticRoom[m.pool()]--
	d.accept(t, karpv1.DisruptionReasonDrifted, plan)
}

// toMove returns the pods that need a place if a node goes, resolved. In a static pool their spreads over hosts are left out:
// planning holds them to those as if an empty host could always be launched, and there none can.
func toMove(snapshot *model.Snapshot, resolver *model.Resolver, node *model.Node) []*model.Pod {
	pods := node.Workloads()
	static := isStatic(snapshot, node)
	for i, pod := range pods {
		pods[i] = resolver.Resolve(pod)
		if static {
			pods[i] = pods[i].WithoutHostSpreads()
		}
	}
	return pods
}
