package plan

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/pack"
)

// A move costs an overlap of old and new nodes, and a little for each eviction. Its saving must repay that in time.
const (
	DefaultPayback = time.Hour
	overlap        = 3 * time.Minute
	// evictionCost is in dollars, for an ordinary pod.
	evictionCost = 0.0005
)

// tollOf is the hourly saving that repays the removal of a node.
func tollOf(m *member, payback time.Duration) model.Price {
	dollars := m.price.Dollars()*overlap.Hours() + evictionCost*evictionWeight(m.host.Node)
	return model.PriceOf(dollars / cmp.Or(payback, DefaultPayback).Hours())
}

func evictionWeight(node *model.Node) float64 {
	var weight float64
	for _, pod := range node.Pods {
		if pod.Workload {
			weight += max(pod.Cost, 0)
		}
	}
	return weight
}

// appraisal is what one pod of a shape is worth, and how many would fit in the hosts' spare room.
type appraisal struct {
	class  *fit.Class
	item   *pack.Item
	worth  float64
	places int
}

// appraise works out how much more each member costs than its pods would in the cheapest fractional fleet.
func (d *disrupter) appraise(members []*member) {
	d.appraisals = map[string]*appraisal{}
	pods := map[string]int{}
	for _, m := range members {
		for _, pod := range m.pods {
			pods[pod.Shape.ID]++
			if d.appraisals[pod.Shape.ID] == nil {
				d.appraisals[pod.Shape.ID] = &appraisal{class: d.options.classOf(d.market, pod.Shape).Required()}
			}
		}
	}
	byWeight := map[int][]*pack.Item{}
	for _, id := range slices.Sorted(maps.Keys(pods)) {
		a, best := d.appraisals[id], -1
		for _, cell := range a.class.Cells {
			if offer := d.market.Cheapest(cell.Offers, a.class.Demand, fit.Any); offer >= 0 && (best < 0 || offer < best) {
				best, a.item = offer, &pack.Item{Class: a.class, Cell: cell, Left: pods[id]}
			}
		}
		if best >= 0 {
			weight := d.market.Offers[best].Pool.Weight
			byWeight[weight] = append(byWeight[weight], a.item)
		}
		for _, host := range a.class.Hosts() {
			if host.Room.Covers(a.class.Demand) {
				a.places += host.Room.Holds(a.class.Demand)
			}
		}
	}
	worth := map[*pack.Item]float64{}
	for weight, items := range byWeight {
		maps.Copy(worth, (&pack.Fleet{Market: d.market}).Appraise(items, weight))
	}
	for _, m := range members {
		m.waste = m.price
		for _, pod := range m.pods {
			a := d.appraisals[pod.Shape.ID]
			a.worth = worth[a.item]
			m.waste -= model.Price(a.worth)
		}
		d.rank[m.host] = float64(m.waste) / (1 + evictionWeight(m.host.Node))
	}
}

// balanced applies the policy of that name: in each such pool, the share of the
// price that is saved must be at least half the share of the disruption that it takes.
func (d *disrupter) balanced(t *trial) bool {
	var removed model.Price
	price, disruption := map[string]float64{}, map[string]float64{}
	for _, m := range t.members {
		removed += m.price
		if d.Pools[m.pool()].Balanced {
			price[m.pool()] += float64(m.price)
			disruption[m.pool()] += 1 + evictionWeight(m.host.Node)
		}
	}
	for pool := range price {
		var poolPrice, poolDisruption float64
		for _, node := range d.snapshot.Nodes {
			if node.Pool == pool && !node.Draining {
				poolPrice, poolDisruption = poolPrice+float64(d.prices[node]), poolDisruption+1+evictionWeight(node)
			}
		}
		if saved := float64(t.saving) * price[pool] / float64(removed); saved/poolPrice < 0.5*disruption[pool]/poolDisruption {
			return false
		}
	}
	return true
}
