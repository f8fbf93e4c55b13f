package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/offline"
	"tenon.sh/tenon/internal/plan"
)

// Node is the output of `tenon explain node -o json`.
type Node struct {
	Node        string  `json:"node"`
	NodeClaim   string  `json:"nodeClaim,omitempty"`
	NodePool    string  `json:"nodePool,omitempty"`
	Phase       string  `json:"phase"`
	HourlyPrice float64 `json:"hourlyPrice"`
	Taints      []Taint `json:"taints"`
	WaitingFor  string  `json:"waitingFor,omitempty"`
	Drift       string  `json:"drift,omitempty"`
	Verdict
}

// Verdict is what becomes of a node.
type Verdict struct {
	Stays  bool   `json:"stays"`
	Reason string `json:"reason"`
	// Until is when what keeps the node ends, if that is known.
	Until time.Time `json:"until,omitzero"`
}

func stays(format string, args ...any) Verdict {
	return Verdict{Stays: true, Reason: fmt.Sprintf(format, args...)}
}

func (v Verdict) until(t time.Time) Verdict {
	v.Until = t.UTC()
	return v
}

// OfNode explains the Node or NodeClaim of that name.
func OfNode(c *offline.Cluster, name string, options offline.Options) (*Node, error) {
	outlook, err := c.Outlook(options)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(outlook.Before.Nodes, func(node *model.Node) bool { return name != "" && (node.Name == name || node.Claim == name) })
	if i < 0 {
		return nil, fmt.Errorf("there is no Node or NodeClaim %q; `tenon top` lists them", name)
	}
	node, guards := outlook.Before.Nodes[i], c.Guards(c.Now, false)
	claim := guards.Claims[node.Claim]
	return &Node{
		Node:        node.Title(),
		NodeClaim:   node.Claim,
		NodePool:    node.Pool,
		Phase:       guards.Phase(node),
		HourlyPrice: outlook.Prices[node].Dollars(),
		Taints:      taintsOf(guards.Nodes[node.Name], declaredFor(c, claim, node), outlook.Before.DaemonSets),
		WaitingFor:  waitingFor(guards, outlook.Before, node),
		Drift:       outlook.Drifts[node].Reason,
		Verdict:     inquest{c, guards, outlook, node, claim}.verdict(),
	}, nil
}

// inquest is all that bears on one node. The claim may be nil.
type inquest struct {
	*offline.Cluster
	guards  *offline.Guards
	outlook *offline.Outlook
	node    *model.Node
	claim   *karpv1.NodeClaim
}

// verdict puts what lasts before what passes: there is no use in waiting for a budget if no move would save anything.
func (q inquest) verdict() Verdict {
	if q.node.Leaving {
		return Verdict{Reason: q.departure()}
	}
	if stay, ok := q.outlook.Stays[q.node]; ok {
		return stays("%s", stay.Why)
	}
	// The outlook removes every node that it does not keep.
	removal := q.outlook.Removed[slices.IndexFunc(q.outlook.Removed, func(r plan.Removal) bool { return r.Node == q.node })]
	if removal.Reason == plan.ScaledDown {
		return Verdict{Reason: "NodePool " + q.node.Pool + " has more nodes than its replicas, and this one's loss disturbs the least"}
	}
	if held := q.hold(removal.Reason); held.Stays {
		held.Reason += "; otherwise it would go as " + string(removal.Reason)
		return held
	}
	return Verdict{Reason: fmt.Sprintf("nothing keeps it from going as %s; with all such moves the cluster's cost goes from $%.4f an hour to $%.4f",
		removal.Reason, q.outlook.CostBefore.Dollars(), q.outlook.CostAfter.Dollars())}
}

// hold returns what keeps a node for now, or the zero value.
func (q inquest) hold(reason karpv1.DisruptionReason) Verdict {
	pool, drifted := q.Pool(q.node.Pool), reason == karpv1.DisruptionReasonDrifted
	if why := q.brake(reason); why != "" {
		return stays("%s", why)
	}
	if blocker := q.guards.Blocker(q.node, drifted); blocker.Passing {
		return stays("%s until more of its pods are healthy", blocker.Why)
	} else if blocker.Why != "" {
		return stays("%s", blocker.Why).until(blocker.Until)
	}
	if drifted && lifecycle.DriftHalted(pool) {
		return stays("drift is halted in NodePool %s, whose new nodes keep failing", pool.Name)
	}
	census := q.census(pool)
	if allowance, err := lifecycle.PoolAllowance(pool, reason, census, q.Now); err != nil || allowance.Left == 0 {
		held := stays("%s", lifecycle.SpentBudget(pool, reason, census, q.Now))
		if opens, ok := lifecycle.BudgetOpens(pool, reason, q.Now); ok && opens.After(q.Now) {
			return held.until(opens)
		}
		return held
	}
	if rollout := q.guards.Rollout(q.node); rollout != "" && reason == karpv1.DisruptionReasonUnderutilized {
		return stays("%s is rolling out", rollout)
	}
	return q.timer(pool, drifted)
}

func (q inquest) timer(pool *karpv1.NodePool, drifted bool) Verdict {
	if q.claim == nil {
		return Verdict{}
	}
	if until := lifecycle.MoveBackoffOf(q.claim).Until; q.Now.Before(until) {
		return stays("its last move was rolled back").until(until)
	}
	if until := lifecycle.RestsUntil(q.claim); q.Now.Before(until) && !drifted {
		return stays("pods needed it just after a recent move").until(until)
	}
	var lastPodEvent time.Time
	if at := q.claim.Status.LastPodEventTime; !at.IsZero() {
		lastPodEvent = at.Time
	}
	if until, ok := lifecycle.RemovableAt(pool, q.claim, lastPodEvent); ok && q.Now.Before(until) && !drifted {
		return stays("it has not been left alone for the consolidateAfter of %s", pool.Spec.Disruption.ConsolidateAfter).until(until)
	}
	return Verdict{}
}

// brake knows the annotations, but not the controller's flags.
func (q inquest) brake(reason karpv1.DisruptionReason) string {
	for _, namespace := range q.Input.Objects.Namespaces {
		if namespace.Name != metav1.NamespaceSystem {
			continue
		}
		brakes, err := lifecycle.Brakes{}.With(namespace.Annotations)
		if err != nil {
			return "on the Namespace kube-system, " + err.Error()
		}
		if brakes.Mode == lifecycle.ModeOff || brakes.Mode == lifecycle.ModeEmpty && reason != karpv1.DisruptionReasonEmpty {
			return "the Namespace kube-system sets disruption to " + brakes.Mode.String()
		}
	}
	return lifecycle.Outage(q.Input.Objects.Nodes)
}

func (q inquest) census(pool *karpv1.NodePool) (census lifecycle.PoolCensus) {
	for _, machine := range ingest.Pair(q.Input.Objects.Nodes, q.Input.Objects.NodeClaims) {
		if machine.Claim != nil && machine.Claim.Labels[karpv1.LabelNodePool] == pool.Name {
			census.Count(machine.Claim, machine.Node)
		} else if machine.Claim == nil && machine.Node.Labels[karpv1.LabelNodePool] == pool.Name {
			census.Nodes++
		}
	}
	return census
}

// departure says how far a leaving node has come.
func (q inquest) departure() string {
	if q.node.Draining {
		if q.guards.Nodes[q.node.Name] != nil {
			if blocker := q.guards.Blocker(q.node, false); blocker.Why != "" && !strings.HasPrefix(blocker.Why, "the node") {
				return "it is being drained, which waits because " + blocker.Why
			}
		}
		if left := len(q.node.Workloads()); left > 0 {
			return fmt.Sprintf("it is being drained; pods left: %d", left)
		}
		return "it is drained, and goes once its volumes have detached and its instance has ended"
	}
	if lead := q.guards.Claims[q.node.Move]; lead != nil {
		if record, ok := lifecycle.DisruptionRecordOf(lead); ok && record.Move != nil {
			return fmt.Sprintf("it is in a move for the reason %s, at the stage %s, with the replacements [%s]; that is rolled back unless it commits by %s",
				record.Reason, record.Move.Stage, strings.Join(record.Move.Replacements, " "), record.Deadline.Format(time.RFC3339))
		}
	}
	return "it has been chosen for removal, and goes once a last look at its pods agrees"
}
