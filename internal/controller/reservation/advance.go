package reservation

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/optimistic"
	"tenon.sh/tenon/internal/plan"
	"tenon.sh/tenon/internal/taint"
)

// claims are by name. They are the cache's own: do not change them.
type claims map[string]*karpv1.NodeClaim

func (r *Reconciler) reservedClaims(ctx context.Context) (claims, error) {
	var list karpv1.NodeClaimList
	if err := r.Client.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing NodeClaims: %w", err)
	}
	reserved := claims{}
	for i := range list.Items {
		if claim := &list.Items[i]; lifecycle.WantsReservation(claim) {
			reserved[claim.Name] = claim
		}
	}
	return reserved, nil
}

// advance drops from reserved each claim whose reservation it ends.
func (r *Reconciler) advance(ctx context.Context, reserved claims) error {
	// Without a snapshot nothing is known of the pods, but the deadlines still hold.
	snapshot, unknown := r.Snapshot(ctx)
	if unknown != nil {
		snapshot = &model.Snapshot{}
	}
	s := survey(snapshot, reserved)
	progress := r.progress.since(s.nodes, r.Clock.Now())
	refusals, err := r.givePasses(ctx, s.wanted(r.Enabled))

	errs := []error{unknown, err}
	for _, name := range slices.Sorted(maps.Keys(reserved)) {
		claim := reserved[name]
		lift := lifecycle.Reservation{
			Claim: claim, Awaited: s.awaited(claim), Rivalled: s.rivalled(name), Progress: progress, Timeout: r.Timeout,
		}.NextLift(r.Clock.Now())
		switch obstacle := s.obstacle(claim.Name, r.Taints.For(claim)); {
		case !r.Enabled:
			lift = lifecycle.Lift{Now: true}
		case refusals[name] != nil:
			lift = lifecycle.Lift{Now: true, Early: "Tenon may not add the toleration to its pods: " + refusals[name].Error()}
		case obstacle != "":
			lift = lifecycle.Lift{Now: true, Early: obstacle}
		}
		if !lift.Now {
			continue
		}
		if err := r.release(ctx, claim, lift.Early); err == nil {
			delete(reserved, name)
		} else if !apierrors.IsConflict(err) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// release fails if the claim has changed, since a move may have reserved it anew. The newer version brings another pass.
func (r *Reconciler) release(ctx context.Context, cached *karpv1.NodeClaim, early string) error {
	claim := cached.DeepCopy()
	delete(claim.Annotations, model.AnnotationReserved)
	delete(claim.Annotations, model.AnnotationReservedFor)
	if err := r.Client.Patch(ctx, claim, optimistic.Patch(cached)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("ending the reservation of NodeClaim %s: %w", cached.Name, err)
	}
	if early != "" {
		r.Log.Warn("ended a reservation early", "nodeclaim", cached.Name, "because", early)
		r.Recorder.Publish(cached, event.Event{Warning: true, Reason: "ReservationLifted", Message: "The node is open to all pods: " + early})
	}
	return nil
}

// standing is what a snapshot says of the reserved nodes, by claim name.
type standing struct {
	snapshot *model.Snapshot
	nodes    map[string]*model.Node
	waiting  map[string][]*model.Pod
	// moves are the leads of those under way.
	moves sets.Set[string]
	// rivals are the shapes of pending pods that would take any room that opened.
	rivals []*model.Shape
}

func survey(snapshot *model.Snapshot, reserved claims) standing {
	s := standing{snapshot: snapshot, nodes: map[string]*model.Node{}, waiting: map[string][]*model.Pod{}, moves: sets.New[string]()}
	for _, node := range snapshot.Nodes {
		s.moves.Insert(node.Move)
		if reserved[node.Claim] != nil {
			s.nodes[node.Claim] = node
		}
	}
	// A pod that cannot have a pass waits for a lift, so it must not hold one up.
	waitsForLift := map[*model.Pod]bool{}
	for _, assignment := range plan.Waiting(snapshot) {
		name := assignment.Node.Claim
		if s.nodes[name] == nil {
			continue
		}
		for _, pod := range assignment.Pods {
			if displaced := pod.Movable && !pod.Passable; displaced || plan.MayPass(pod, name) {
				s.waiting[name] = append(s.waiting[name], pod)
			} else {
				waitsForLift[pod] = true
			}
		}
	}
	seen := map[string]bool{}
	for _, pod := range snapshot.Pending {
		if !waitsForLift[pod] && !seen[pod.Shape.ID] {
			seen[pod.Shape.ID] = true
			s.rivals = append(s.rivals, pod.Shape)
		}
	}
	return s
}

// awaited holds for a claim that the snapshot lacks: it is new, or nothing is known.
// It also holds while the claim's move lasts, since an evicted pod's successor takes a moment to appear.
func (s standing) awaited(claim *karpv1.NodeClaim) bool {
	lead, _ := lifecycle.ReservedFor(claim)
	return s.nodes[claim.Name] == nil || len(s.waiting[claim.Name]) > 0 || lead != "" && s.moves.Has(lead)
}

func (s standing) rivalled(claim string) bool {
	return s.nodes[claim] != nil && plan.Rivalled(s.nodes[claim], s.rivals)
}

// obstacle finds a DaemonSet that the start may depend on, and that the plan did not know of.
func (s standing) obstacle(claim string, declared taint.Declared) string {
	node := s.nodes[claim]
	if node == nil || node.Stage == model.Initialized {
		return ""
	}
	return plan.StartObstacle(node.Label, declared, s.snapshot.DaemonSets)
}

// wanted lists the passes that are missing, those for the most advanced nodes first.
func (s standing) wanted(enabled bool) []pass {
	var passes []pass
	for _, name := range slices.Sorted(maps.Keys(s.waiting)) {
		for _, pod := range s.waiting[name] {
			if enabled && pod.Passable && !plan.HasPass(pod, name) {
				passes = append(passes, pass{pod, name})
			}
		}
	}
	slices.SortStableFunc(passes, func(a, b pass) int { return int(s.nodes[b.claim].Stage - s.nodes[a.claim].Stage) })
	return passes
}

// progress notices when any reserved node starts or gains a pod. It lives in
// memory: a restart counts as progress, and the deadline does not depend on it.
type progress struct {
	marks map[string]mark
	last  time.Time
}

type mark struct {
	stage model.Stage
	pods  int
}

func (p *progress) since(nodes map[string]*model.Node, now time.Time) time.Time {
	marks := make(map[string]mark, len(nodes))
	for name, node := range nodes {
		marks[name] = mark{node.Stage, len(node.Pods)}
		if before, known := p.marks[name]; !known || node.Stage > before.stage || len(node.Pods) > before.pods {
			p.last = now
		}
	}
	p.marks = marks
	if p.last.IsZero() {
		p.last = now
	}
	return p.last
}
