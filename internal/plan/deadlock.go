package plan

import (
	"slices"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
)

// markDeadlocked finds the cohorts whose rules forbid their holds, with no pod left to bind that could change this.
// Only pods that share a rule with them can, so the rest of a busy cluster hides no deadlock.
func markDeadlocked(cohorts []*cohort) {
	changing := map[*fit.Group]bool{}
	isChanging := func(group *fit.Group) bool { return changing[group] }
	for _, c := range cohorts {
		c.deadlocked = len(c.holds) > 0 && (c.required.Sited() || c.required.Hosted())
	}
	for freed := true; freed; {
		freed = false
		for _, c := range cohorts {
			if c.deadlocked && (c.mayBindOnHold() || slices.ContainsFunc(c.required.Groups(), isChanging)) {
				c.deadlocked, freed = false, true
				for _, group := range c.required.Groups() {
					changing[group] = true
				}
			}
		}
	}
}

// mayBindOnHold reports whether a pod can still go where it was planned. Holds beyond those that
// the pods fill do not count: no pod gets a pass for them.
func (c *cohort) mayBindOnHold() bool {
	left := c.waiting
	for i := 0; i < len(c.holds) && left > 0; i++ {
		host := c.holds[i].host
		if host.Node.Stage != model.Initialized || c.required.AdmittedAt(host.Site) && host.Admits(c.required) > 0 {
			return true
		}
		if host.Node.Reserved {
			left -= c.holds[i].count
		}
	}
	return false
}
