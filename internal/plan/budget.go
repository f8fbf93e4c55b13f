package plan

import (
	"cmp"
	"math"
	"slices"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

func (d *disrupter) budget(pool string, reason karpv1.DisruptionReason) int {
	if reason == karpv1.DisruptionReasonDrifted {
		return d.Pools[pool].DueBudget
	}
	return d.Pools[pool].OptionalBudget
}

// groups cuts a list, in its order, into groups that the budgets would allow, each by itself.
func (d *disrupter) groups(members []*member, reason karpv1.DisruptionReason) [][]*member {
	var groups [][]*member
	for len(members) > 0 {
		group := d.allowed(members, reason)
		if len(group) == 0 {
			break
		}
		groups = append(groups, group)
		members = slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return slices.Contains(group, m) })
	}
	return groups
}

// allowed returns the first of the members that can still go together.
func (d *disrupter) allowed(members []*member, reason karpv1.DisruptionReason) []*member {
	var group []*member
	spent, evictions, tied := map[string]int{}, d.evictions, slices.Clone(d.tied)
	most := cmp.Or(d.MaxEvictions, math.MaxInt)
	if reason == karpv1.DisruptionReasonDrifted {
		most = min(most, cmp.Or(d.MaxDueEvictions, math.MaxInt))
	}
	for _, m := range members {
		overCap := evictions > 0 && len(m.pods) > 0 && evictions+len(m.pods) > most
		ties := d.Ties[m.host.Node]
		if slices.ContainsFunc(ties, func(tie string) bool { return slices.Contains(tied, tie) }) {
			continue
		}
		if len(group) < maxMembers && !m.taken && !overCap && spent[m.pool()] < d.budget(m.pool(), reason) {
			group, evictions, tied = append(group, m), evictions+len(m.pods), append(tied, ties...)
			spent[m.pool()]++
		}
	}
	return group
}
