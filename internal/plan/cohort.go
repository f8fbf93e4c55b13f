package plan

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
)

// cohort is the pending pods of one shape.
type cohort struct {
	shape *model.Shape
	pods  []*model.Pod
	// waiting is how many have no seat.
	waiting int
	// class holds the preferences that new nodes are still to meet. On a node
	// that is already bought only required counts, as it does for kube-scheduler.
	class, required *fit.Class
	holds           []hold
	// passHolders are the pods that tolerate each reserved host.
	passHolders map[*fit.Host][]*model.Pod
	// deadlocked means that no order of binding would get the pods to their holds.
	deadlocked bool
}

// cohortsOf groups pods by shape: highest priority first, so that those are
// served under a limit, and then largest first.
func cohortsOf(pods []*model.Pod) []*cohort {
	var cohorts []*cohort
	byShape := map[string]*cohort{}
	for _, pod := range pods {
		c := byShape[pod.Shape.ID]
		if c == nil {
			c = &cohort{shape: pod.Shape}
			byShape[pod.Shape.ID] = c
			cohorts = append(cohorts, c)
		}
		c.pods = append(c.pods, pod)
	}
	for _, c := range cohorts {
		// Shorter names first puts web-2 before web-10.
		slices.SortFunc(c.pods, func(a, b *model.Pod) int { return cmp.Or(len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name)) })
		if c.shape.Unsupported == "" {
			c.waiting = len(c.pods)
		}
	}
	slices.SortFunc(cohorts, func(x, y *cohort) int {
		a, b := x.shape, y.shape
		return cmp.Or(
			cmp.Compare(b.Priority, a.Priority),
			cmp.Compare(b.Requests[corev1.ResourceCPU], a.Requests[corev1.ResourceCPU]),
			cmp.Compare(b.Requests[corev1.ResourceMemory], a.Requests[corev1.ResourceMemory]),
			cmp.Compare(a.ID, b.ID))
	})
	return cohorts
}

// step is how many pods may be seated at once. Where domains are counted, each pod changes where the next may go.
func (c *cohort) step() int {
	if c.class.Sited() {
		return min(c.waiting, 1)
	}
	return c.waiting
}

// take hands out the next pods by name.
func (c *cohort) take(count int) []*model.Pod {
	taken := c.pods[:count]
	c.pods = c.pods[count:]
	return taken
}

// takePassHolders hands each host those of its seats' pods that have its pass, and returns them.
func (c *cohort) takePassHolders(seats func(*fit.Host) int) map[*fit.Host][]*model.Pod {
	if len(c.passHolders) == 0 {
		return nil
	}
	kept, taken := map[*fit.Host][]*model.Pod{}, map[*model.Pod]bool{}
	for host, pods := range c.passHolders {
		kept[host] = pods[:min(len(pods), seats(host))]
		for _, pod := range kept[host] {
			taken[pod] = true
		}
	}
	c.pods = slices.DeleteFunc(c.pods, func(pod *model.Pod) bool { return taken[pod] })
	return kept
}
