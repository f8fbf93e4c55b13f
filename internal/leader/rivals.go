package leader

import (
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"
)

// clockSkew is how far behind another holder's clock is allowed to be.
const clockSkew = 5 * time.Minute

// rivalError says that a lease is live in another namespace.
type rivalError struct{ namespace, name, holder string }

func (e *rivalError) Error() string {
	return fmt.Sprintf("the lease %s/%s is held by %s; stop that autoscaler, or run Tenon with --leader-election-namespace=%s",
		e.namespace, e.name, e.holder, e.namespace)
}

// renewal is the last change that was seen in a lease.
type renewal struct {
	holder string
	// stamped is by the holder's clock, seen by ours.
	stamped, seen time.Time
}

// rivals follows the leases of other namespaces, by namespace.
type rivals map[string]renewal

// judge takes in the leases as they are now, and returns a *rivalError if one is live. A lease is live until it has been
// seen unchanged for its duration. The holder's clock counts only at first sight, to dismiss a lease that is long dead.
func (r rivals) judge(leases []coordinationv1.Lease, now time.Time) error {
	var live error
	for i := range leases {
		lease := &leases[i]
		current := renewal{holder: ptr.Deref(lease.Spec.HolderIdentity, ""), seen: now}
		if lease.Spec.RenewTime != nil {
			current.stamped = lease.Spec.RenewTime.Time
		}
		duration := leaseDuration
		if seconds := lease.Spec.LeaseDurationSeconds; seconds != nil {
			duration = time.Duration(*seconds) * time.Second
		}
		switch last, known := r[lease.Namespace]; {
		case known && last.holder == current.holder && last.stamped.Equal(current.stamped):
			current = last
		case !known && !current.stamped.IsZero() && now.Sub(current.stamped) > duration+clockSkew:
			current.seen = current.stamped
		}
		r[lease.Namespace] = current
		if live == nil && current.holder != "" && now.Sub(current.seen) < duration {
			live = &rivalError{lease.Namespace, lease.Name, current.holder}
		}
	}
	return live
}
