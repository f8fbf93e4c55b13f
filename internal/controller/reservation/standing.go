package reservation

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
	"tenon.sh/tenon/internal/taint"
)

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

// onlyForMove reports whether a move holds a node that no pod waits for. Opening it early then disappoints none.
func (s standing) onlyForMove(claim *karpv1.NodeClaim) bool {
	lead, _ := lifecycle.ReservedFor(claim)
	return lead != "" && s.nodes[claim.Name] != nil && len(s.waiting[claim.Name]) == 0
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
