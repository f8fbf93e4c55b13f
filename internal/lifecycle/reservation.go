package lifecycle

import (
	"cmp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

const (
	// DefaultReservationTimeout is the longest that a registered node stays reserved.
	DefaultReservationTimeout = 5 * time.Minute
	// reservationStall is how long an initialized node stays reserved while no
	// reserved node starts or gains a pod. It is a fifth of a shorter time-out.
	reservationStall = time.Minute
)

// WantsReservation reports whether a claim's node is to carry the reservation taint.
func WantsReservation(claim *karpv1.NodeClaim) bool {
	return claim.Annotations[model.AnnotationReserved] == "true" && claim.DeletionTimestamp == nil
}

// ReserveForMove keeps a running node for the pods that a move will send there.
func ReserveForMove(claim *karpv1.NodeClaim, lead string, now time.Time) {
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, model.AnnotationReserved, "true")
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, model.AnnotationReservedFor, lead+" "+now.UTC().Format(time.RFC3339))
}

// ReservedFor returns what ReserveForMove noted, or zero values.
func ReservedFor(claim *karpv1.NodeClaim) (lead string, since time.Time) {
	lead, text, _ := strings.Cut(claim.Annotations[model.AnnotationReservedFor], " ")
	since, _ = time.Parse(time.RFC3339, text)
	return lead, since
}

// Reservation is how one reserved node stands.
type Reservation struct {
	Claim *karpv1.NodeClaim
	// Awaited means that a pod that has or can get a pass still waits for the node.
	Awaited bool
	// Rivalled means that a pod planned elsewhere would take room here, a DaemonSet's perhaps.
	Rivalled bool
	// Progress is when any reserved node last started or gained a pod.
	Progress time.Time
	// Timeout of zero means the default.
	Timeout time.Duration
}

// Lift is the verdict on a reservation.
type Lift struct {
	Now bool
	// Early says why a reservation ends before its work is done.
	Early string
	// Wake is when to ask again if nothing changes; zero for never.
	Wake time.Time
}

// NextLift decides when a reservation ends. It is a best effort, and must never be worse than none.
func (r Reservation) NextLift(now time.Time) Lift {
	conditions := ClaimConditions(r.Claim)
	if !conditions.IsTrue(karpv1.ConditionRegistered) {
		return Lift{} // The taint is not there yet, and pods may still come.
	}
	if !r.Awaited && !r.Rivalled {
		return Lift{Now: true}
	}
	timeout := cmp.Or(r.Timeout, DefaultReservationTimeout)
	_, since := ReservedFor(r.Claim)
	deadline := cmp.Or(since, conditions.Get(karpv1.ConditionRegistered).LastTransitionTime.Time).Add(timeout)
	lift := Lift{Wake: deadline, Early: "it has lasted " + timeout.String()}
	if stall := min(reservationStall, timeout/5); conditions.IsTrue(karpv1.ConditionInitialized) && r.Progress.Add(stall).Before(deadline) {
		lift = Lift{Wake: r.Progress.Add(stall), Early: "no planned pod has landed for " + stall.String()}
	}
	if now.Before(lift.Wake) {
		return Lift{Wake: lift.Wake}
	}
	return Lift{Now: true, Early: lift.Early}
}
