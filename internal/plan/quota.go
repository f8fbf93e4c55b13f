package plan

import (
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/pack"
)

// patientAttempts is how many attempts lower a quota by the pods that were left over
// and a small, growing margin. Later ones take a quarter off, which bounds their number.
const patientAttempts = 6

// quotas holds the most pods that each round may send to a pool, as earlier
// attempts have learned. Pods are sent in order of priority, so those of the
// lowest are the ones that a quota cuts off.
type quotas struct {
	attempts int
	most     map[quotaKey]int
}

type quotaKey struct {
	round int
	pool  *model.Pool
}

func newQuotas() *quotas { return &quotas{most: map[quotaKey]int{}} }

// bind reports whether a pool of this weight has been found to run into its limits.
func (q *quotas) bind(weight int) bool {
	for key := range q.most {
		if key.pool.Weight == weight {
			return true
		}
	}
	return false
}

// lowerQuotas reports whether the packer left any pods over, and then sees to it that fewer are sent next time.
func (p *planner) lowerQuotas() (lowered bool) {
	for pool, items := range p.items {
		packed := p.sent[pool]
		for _, item := range items {
			packed -= item.Left
		}
		if packed < p.sent[pool] {
			if p.quotas.attempts >= patientAttempts {
				packed = packed * 3 / 4
			} else {
				packed -= packed * p.quotas.attempts / 50
			}
			p.quotas.most[quotaKey{p.number, pool}], lowered = packed, true
		}
	}
	return lowered
}

// podsWithinLimits is how many more pods of a class may be sent to a pool: what
// its quota leaves, and what its limits would hold were its nodes packed perfectly.
func (p *planner) podsWithinLimits(pool *model.Pool, class *fit.Class) int {
	pods := int64(fit.Unbounded)
	if most, ok := p.quotas.most[quotaKey{p.number, pool}]; ok {
		pods = int64(most - p.sent[pool])
	}
	for name, left := range p.unspent[pool.Name] {
		if amount := class.Shape.Requests[name]; amount > 0 {
			pods = min(pods, left/amount)
		}
	}
	return int(pods)
}

// leeway is the offers that the limits allowed earlier in the round, and the most room that any has. They allow no more now.
type leeway struct {
	offers fit.Set
	room   fit.Vector
}

// leewayOf is for a node that is to be bought in place of the given one, if any.
func (p *planner) leewayOf(node *pack.Node) leeway {
	var replaced *fit.Offer
	if node != nil {
		replaced = p.fleet.OfferOf(node)
	}
	l, ok := p.leeways[replaced]
	if ok {
		return l
	}
	headroom := p.fleet.Headroom.Clone()
	if replaced != nil {
		headroom.Buy(replaced, -1)
	}
	l = leeway{p.market.Within(headroom), make(fit.Vector, len(p.market.Dimensions))}
	for i := range l.offers.All() {
		for d, amount := range p.market.Offers[i].Room {
			l.room[d] = max(l.room[d], amount)
		}
	}
	p.leeways[replaced] = l
	return l
}
