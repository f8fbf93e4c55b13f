package plan_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
)

// carriedOut returns the world once a plan's pods run, on whichever fall-backs the cloud picked, and some have ended.
func (w world) carriedOut(decided *plan.Plan, d dice) world {
	bindings := w.bindings(decided, d.anyChoice)
	w.Pods, w.Nodes = slices.DeleteFunc(slices.Clone(w.Pods), func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" }), slices.Clone(w.Nodes)
	for _, b := range bindings {
		if !slices.Contains(w.Nodes, b.node) {
			b.node.Name = "old-" + b.node.Name
			b.node.Labels[hostKey], w.Nodes = b.node.Name, append(w.Nodes, b.node)
			if len(w.Storage.CSINodes) > 0 {
				w.Storage.CSINodes = append(slices.Clip(w.Storage.CSINodes), csiNode(b.node.Name))
			}
		}
		if pod := b.pod.DeepCopy(); !d.oneIn(3) {
			pod.Spec.NodeName, w.Pods = b.node.Name, append(w.Pods, pod)
		}
	}
	return w
}

// evicted returns the world once the moves' nodes are gone, and one plan for all their pods.
func (w world) evicted(moves []plan.Move) (world, *plan.Plan) {
	all, gone, joining := &plan.Plan{}, map[string]bool{}, map[*model.Node]int{}
	for _, move := range moves {
		all.NewNodes = append(all.NewNodes, move.NewNodes...)
		for _, assignment := range move.Existing {
			if joining[assignment.Node] == 0 {
				all.Existing = append(all.Existing, plan.Assignment{Node: assignment.Node})
				joining[assignment.Node] = len(all.Existing)
			}
			merged := &all.Existing[joining[assignment.Node]-1]
			merged.Pods = append(merged.Pods, assignment.Pods...)
		}
		for _, node := range move.Remove {
			gone[node.Name] = true
		}
	}
	w.Pods, w.Nodes = slices.Clone(w.Pods), slices.DeleteFunc(slices.Clone(w.Nodes), func(node *corev1.Node) bool { return gone[node.Name] })
	for i, pod := range w.Pods {
		if gone[pod.Spec.NodeName] {
			w.Pods[i] = pod.DeepCopy()
			w.Pods[i].Spec.NodeName = ""
		}
	}
	return w, all
}

func termsFor(snapshot *model.Snapshot, terms plan.PoolTerms) map[string]plan.PoolTerms {
	all := map[string]plan.PoolTerms{}
	for _, pool := range snapshot.Pools {
		all[pool.Name] = terms
	}
	return all
}

func checkMoves(moves []plan.Move, budget int) error {
	left := map[string]int{}
	for _, move := range moves {
		pods := 0
		for _, node := range move.Remove {
			if left[node.Pool]++; left[node.Pool] > budget {
				return fmt.Errorf("%s loses more than %d nodes", node.Pool, budget)
			}
			pods += len(node.Workloads())
		}
		for _, node := range move.NewNodes {
			pods -= len(node.Pods)
		}
		for _, assignment := range move.Existing {
			pods -= len(assignment.Pods)
		}
		if pods != 0 || move.Reason == karpv1.DisruptionReasonUnderutilized && move.Saving <= 0 {
			return fmt.Errorf("a move leaves out %d pods and saves $%s", pods, move.Saving)
		}
	}
	return nil
}

func TestEveryMovedPodCanBindWithinTheBudgets(t *testing.T) {
	moved := 0
	forEachWorld(t, func(w world, decided *plan.Plan, d dice) error {
		w = w.carriedOut(decided, d)
		snapshot, budget := w.snapshot(t), 1+d.IntN(4)
		removals := plan.Removals{SpotToSpot: d.oneIn(2), Pools: termsFor(snapshot, plan.PoolTerms{DueBudget: budget, OptionalBudget: budget})}
		for _, node := range snapshot.Nodes {
			if list := pick(d, &removals.Due, &removals.Optional, &removals.Optional); strings.HasPrefix(node.Name, "old-") {
				*list = append(*list, node)
			}
		}
		moves := plan.Disrupt(snapshot, removals, plan.Options{}).Moves
		moved += len(moves)
		w, all := w.evicted(moves)
		errs := []error{checkMoves(moves, budget)}
		for _, assignment := range all.Existing {
			if !slices.ContainsFunc(w.Nodes, func(node *corev1.Node) bool { return node.Name == assignment.Node.Name }) {
				return fmt.Errorf("pods are sent to %s, which is removed", assignment.Node.Name)
			}
			errs = append(errs, w.holds(w.node(assignment.Node.Name), w.podsOf(assignment.Pods)))
		}
		for _, planned := range all.NewNodes {
			errs = append(errs, w.holds(launched("new", planned, d.anyChoice(planned)), w.podsOf(planned.Pods)))
		}
		if _, found := w.sequencer().order(w.bindings(all, d.anyChoice)); !found {
			errs = append(errs, fmt.Errorf("in no order could the pods be bound:\n%s", transcript(all)))
		}
		return errors.Join(errs...)
	})
	if moved < int(*worlds)/4 {
		t.Errorf("only %d moves were made", moved)
	}
}

const c6aPool = `
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [c6a]}
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
`

// c6aNode is a Node of that size, with a pod for each number of millicores.
func c6aNode(name, size string, cores int, pods ...int) string {
	text := fmt.Sprintf(`---
{apiVersion: v1, kind: Node, status: {allocatable: {cpu: %dm, memory: %dGi, pods: 29}}, metadata: {name: %s, labels: {
  karpenter.sh/nodepool: default, node.kubernetes.io/instance-type: c6a.%s, topology.kubernetes.io/zone: us-east-1a, karpenter.sh/capacity-type: on-demand}}}
`, cores*1000-80, cores, name, size)
	for i, cpu := range pods {
		text += fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {name: %s-%d}, spec: {nodeName: %s, containers: [{name: c, resources: {requests: {cpu: %dm}}}]}}\n", name, i, name, cpu)
	}
	return text
}

func TestConsolidationAtRest(t *testing.T) {
	for name, c := range map[string]struct {
		nodes string
		terms plan.PoolTerms
		want  []string
	}{
		"an oversized node is split": {nodes: c6aNode("a", "2xlarge", 8, 3000, 1000), want: []string{"-a", "+c6a.xlarge", "+c6a.large"}},
		"and not merged back":        {nodes: c6aNode("a", "xlarge", 4, 3000) + c6aNode("b", "large", 2, 1000)},
		"a saving that takes too long to repay is passed over": {
			nodes: c6aNode("a", "2xlarge", 8, 3000, 1000), terms: plan.PoolTerms{Payback: 5 * time.Minute},
		},
		"the node with fewer pods empties into the other": {
			nodes: c6aNode("a", "large", 2, 300, 300, 300) + c6aNode("b", "large", 2, 900), want: []string{"-b"},
		},
		"nodes that complement each other are merged, past a full one": {
			nodes: c6aNode("a", "2xlarge", 8, 5000) + c6aNode("b", "2xlarge", 8, 7900) + c6aNode("c", "xlarge", 4, 2500), want: []string{"-c"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			snapshot := read(t, c6aPool+c.nodes)
			outlook := plan.AtRest(snapshot, plan.Removals{Optional: snapshot.Nodes, Pools: termsFor(snapshot, c.terms)}, plan.Options{})
			var got []string
			for _, removal := range outlook.Removed {
				got = append(got, "-"+removal.Node.Name)
			}
			for _, node := range outlook.NewNodes {
				got = append(got, "+"+node.Type.Name)
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestATightPoolMovesOnlyForLargeSavings(t *testing.T) {
	for name, c := range map[string]struct {
		fullNodes, millicores int
		want                  bool
	}{
		"a small saving in a wasteful pool": {1, 1000, true},
		"the same in a tight one":           {40, 1000, false},
		"a large saving in a tight one":     {40, 0, true},
	} {
		// Splitting the odd node saves a quarter of its price; without its second pod it could be halved.
		nodes := c6aNode("odd", "2xlarge", 8, 3000, c.millicores)
		for i := range c.fullNodes {
			nodes += c6aNode(fmt.Sprint("full", i), "2xlarge", 8, 7900)
		}
		snapshot := read(t, c6aPool+nodes)
		outlook := plan.AtRest(snapshot, plan.Removals{Optional: snapshot.Nodes, Pools: termsFor(snapshot, plan.PoolTerms{})}, plan.Options{})
		if got := len(outlook.Removed) > 0; got != c.want {
			t.Errorf("%s: a node is removed: %t, want %t", name, got, c.want)
		}
	}
}

// thousandNodes runs 20,000 pods of 200 shapes on nodes that were planned 500 pods at a time, of which the share kept remains.
func thousandNodes(b *testing.B, kept float64) *model.Snapshot {
	d := dice{rand.New(rand.NewPCG(1, 4))}
	text := strings.Replace(c6aPool, "instance-family, operator: In, values: [c6a]", "instance-cpu, operator: In, values: ['4', '8', '16']", 1)
	for i := range 200 {
		text += fmt.Sprintf("---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: app%d}, spec: {replicas: 100, template: "+
			"{spec: {containers: [{name: c, resources: {requests: {cpu: %dm, memory: %dMi}}}]}}}}\n", i, 100+d.IntN(1200), 128+d.IntN(3000))
	}
	snapshot := read(b, text)
	pods := snapshot.Pending
	shuffle(d, pods)
	snapshot.Pending = nil
	var nodes []*model.Node
	for batch := range slices.Chunk(pods, 500) {
		for _, planned := range plan.Provision(snapshot.WithPending(batch), plan.Options{}).NewNodes {
			planned.Pods = slices.DeleteFunc(planned.Pods, func(*model.Pod) bool { return d.Float64() > kept })
			nodes = append(nodes, planned.Launched(fmt.Sprint("node-", len(nodes))))
		}
	}
	snapshot.Nodes = nodes[:1000]
	return snapshot
}

func BenchmarkConsolidationPass(b *testing.B) {
	for _, kept := range []float64{1, 0.6} {
		b.Run(fmt.Sprint("kept=", kept), func(b *testing.B) {
			snapshot := thousandNodes(b, kept)
			removals := plan.Removals{Optional: snapshot.Nodes, Pools: termsFor(snapshot, plan.PoolTerms{OptionalBudget: math.MaxInt})}
			var moves []plan.Move
			for b.Loop() {
				moves = plan.Disrupt(snapshot, removals, plan.Options{}).Moves
			}
			b.ReportMetric(float64(len(moves)), "moves")
		})
	}
}

func TestTiedNodesDoNotLeaveTogether(t *testing.T) {
	snapshot := read(t, c6aPool+c6aNode("a", "large", 2, 1000)+c6aNode("b", "large", 2, 1000))
	removals := plan.Removals{Due: snapshot.Nodes, Pools: termsFor(snapshot, plan.PoolTerms{DueBudget: 2})}
	removals.Ties = map[*model.Node][]string{snapshot.Nodes[0]: {"pdb"}, snapshot.Nodes[1]: {"pdb"}}
	if moves := plan.Disrupt(snapshot, removals, plan.Options{}).Moves; len(moves) != 1 || len(moves[0].Remove) != 1 {
		t.Errorf("got %+v, want one move of one node", moves)
	}
}

func TestAPendingReplicaWithNoPlaceDoesNotHoldUpAMove(t *testing.T) {
	snapshot := read(t, c6aPool+c6aNode("a", "large", 2, 1000)+c6aNode("b", "large", 2))
	snapshot.Nodes[0].Move, snapshot.Nodes[0].Leaving = "lead", true
	twin := *snapshot.Nodes[0].Pods[0]
	twin.Name, twin.UID, snapshot.Pending = "twin", "twin", []*model.Pod{&twin}
	if got := plan.Land(snapshot, "lead", 1); !got.Ready {
		t.Errorf("got %+v", got)
	}
}

func TestDueNodesGoNoFasterThanTheirPodsMay(t *testing.T) {
	snapshot := read(t, c6aPool+c6aNode("a", "large", 2, 500, 500, 500)+c6aNode("b", "large", 2, 1000)+c6aNode("c", "large", 2))
	for most, want := range map[int][]string{1: {"a", "c"}, 3: {"a", "c"}, 4: {"a", "b", "c"}} {
		var got []string
		removals := plan.Removals{Due: snapshot.Nodes, Pools: termsFor(snapshot, plan.PoolTerms{DueBudget: 3}), MaxDueEvictions: most}
		for _, move := range plan.Disrupt(snapshot, removals, plan.Options{}).Moves {
			for _, node := range move.Remove {
				got = append(got, node.Name)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("with at most %d evictions (-want +got):\n%s", most, diff)
		}
	}
}

func TestAPoolIsMadeTightWithTheFewestEvictions(t *testing.T) {
	// Either crowded node could go, and wastes the most for each pod. The full ones waste nothing, but their two pods fit beside the crowds.
	crowd := slices.Repeat([]int{300}, 12)
	snapshot := read(t, c6aPool+c6aNode("a", "2xlarge", 8, crowd...)+c6aNode("b", "2xlarge", 8, crowd...)+c6aNode("c", "xlarge", 4, 3900)+c6aNode("d", "xlarge", 4, 3900))
	if got := plan.AtRest(snapshot, plan.Removals{Optional: snapshot.Nodes, Pools: termsFor(snapshot, plan.PoolTerms{})}, plan.Options{}); got.Evictions != 2 || len(got.NewNodes) > 0 {
		t.Errorf("got %d evictions and %d new nodes, want 2 and none", got.Evictions, len(got.NewNodes))
	}
}
