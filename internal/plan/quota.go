package plan

import (
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
)

// patientAttempts is how many attempts lower a quota by just the pods that were
// left over. Later ones take a quarter off as well, which bounds their number.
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
