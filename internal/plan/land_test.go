package plan_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
)

func service(name string, replicas, millicores, mebibytes int, spread bool) string {
	rules := ""
	if spread {
		rules = fmt.Sprintf("topologySpreadConstraints: [{maxSkew: 1, topologyKey: %s, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: %s}}}], ", corev1.LabelTopologyZone, name)
	}
	return fmt.Sprintf("---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {replicas: %d, template: {metadata: {labels: {app: %s}}, "+
		"spec: {%scontainers: [{name: c, resources: {requests: {cpu: %dm, memory: %dMi}}}]}}}}\n", name, replicas, name, rules, millicores, mebibytes)
}

// running is a planned node that has started, and still has the record of what it was bought for.
func running(planned plan.NewNode, name string, pods []*model.Pod) *model.Node {
	node := planned.Launched(name)
	node.Planned, node.Pods = planned.Record(), pods
	return node
}

// shrunkCluster has services that came in two waves, and have lost some of their pods since.
func shrunkCluster(t *testing.T, d dice) *model.Snapshot {
	text := c6aPool
	for i := range 12 {
		text += service(fmt.Sprint("app", i), 2+d.IntN(25), 100+d.IntN(1500), 128+d.IntN(3000), d.oneIn(2))
	}
	snapshot := read(t, text)
	pods := snapshot.Pending
	shuffle(d, pods)
	snapshot.Pending = nil
	for wave := range slices.Chunk(pods, (len(pods)+1)/2) {
		for _, planned := range plan.Provision(snapshot.WithPending(wave), plan.Options{}).NewNodes {
			kept := slices.DeleteFunc(slices.Clone(planned.Pods), func(*model.Pod) bool { return d.oneIn(3) })
			snapshot.Nodes = append(snapshot.Nodes, running(planned, fmt.Sprint("old-", len(snapshot.Nodes)), kept))
		}
	}
	return snapshot
}

// begun returns the cluster once moves have their records and their replacements are ready.
func begun(snapshot *model.Snapshot, moves []plan.Move) *model.Snapshot {
	after, own, expected := *snapshot, map[*model.Node]*model.Node{}, map[*model.Node][]*model.Pod{}
	after.Nodes = nil
	for _, node := range snapshot.Nodes {
		own[node] = new(*node)
		after.Nodes = append(after.Nodes, own[node])
	}
	for _, move := range moves {
		for _, node := range move.Remove {
			own[node].Move, own[node].Leaving = move.Remove[0].Claim, true
		}
		for _, planned := range move.NewNodes {
			after.Nodes = append(after.Nodes, running(planned, fmt.Sprint("new-", len(after.Nodes)), nil))
		}
		for _, assignment := range move.Existing {
			expected[assignment.Node] = append(expected[assignment.Node], assignment.Pods...)
			own[assignment.Node].Planned = plan.Assignment{Node: assignment.Node, Pods: expected[assignment.Node]}.Record()
		}
	}
	return &after
}

// Otherwise its replacements are paid for, and it is rolled back all the same.
func TestAMoveThatNothingDisturbsCanLand(t *testing.T) {
	for seed := range uint64(25) {
		snapshot := shrunkCluster(t, dice{rand.New(rand.NewPCG(seed, 5))})
		removals := plan.Removals{Optional: snapshot.Nodes, Pools: termsFor(snapshot, plan.PoolTerms{OptionalBudget: math.MaxInt})}
		moves := plan.Disrupt(snapshot, removals, plan.Options{}).Moves
		if len(moves) == 0 {
			t.Fatalf("seed %d: there is no move to check", seed)
		}
		if got := plan.Land(begun(snapshot, moves[:1]), moves[0].Remove[0].Claim, len(moves[0].Remove)); !got.Ready {
			t.Errorf("seed %d, alone: %s", seed, got.Objection)
		}
		for i, move := range moves {
			if got := plan.Land(begun(snapshot, moves), move.Remove[0].Claim, len(move.Remove)); !got.Ready {
				t.Errorf("seed %d, move %d of %d: %s", seed, i, len(moves), got.Objection)
			}
		}
	}
}

func TestLandObjectsOnceTheRoomIsTaken(t *testing.T) {
	for resident, want := range map[int]string{500: "", 1500: "there is no longer room for pod default/a-0"} {
		snapshot := read(t, c6aPool+c6aNode("a", "large", 2, 1000)+c6aNode("b", "large", 2, resident))
		snapshot.Nodes[0].Move, snapshot.Nodes[0].Leaving = "lead", true
		if got := plan.Land(snapshot, "lead", 1); got.Objection != want || got.Ready != (want == "") {
			t.Errorf("beside a pod of %dm: got %+v, want the objection %q", resident, got, want)
		}
		if plan.Land(snapshot, "lead", 2).Ready {
			t.Error("a move is ready though the snapshot lacks a member")
		}
	}
}

func TestAMoveKeepsOffTheRoomThatAnotherCountsOn(t *testing.T) {
	snapshot := read(t, c6aPool+c6aNode("a", "large", 2, 400)+c6aNode("b", "large", 2, 1500)+c6aNode("c", "large", 2, 1200)+c6aNode("d", "large", 2))
	snapshot.Nodes[0].Move, snapshot.Nodes[0].Leaving = "small", true
	snapshot.Nodes[1].Pods[0].Movable = true
	if got := plan.Land(snapshot, "small", 1); len(got.Fence)+len(got.Reserve) > 0 {
		t.Errorf("a lone move of one pod reserves nodes: %+v", got)
	}
	snapshot.Nodes[1].Move, snapshot.Nodes[1].Leaving = "large", true
	if got := plan.Land(snapshot, "small", 1); !slices.Equal(got.Fence, snapshot.Nodes[3:]) {
		t.Errorf("got %+v, want node d fenced, which alone holds the other move's pod", got)
	}
}

func TestOnlyMovesAreFencedIn(t *testing.T) {
	snapshot := read(t, c6aPool+c6aNode("a", "large", 2, 300)+c6aNode("b", "large", 2, 200)+c6aNode("c", "large", 2, 1200)+c6aNode("d", "large", 2)+c6aNode("e", "large", 2, 1900))
	for i, lead := range []string{"one", "other"} {
		snapshot.Nodes[i].Move, snapshot.Nodes[i].Leaving, snapshot.Nodes[i].Pods[0].Movable = lead, true, true
	}
	newcomer := *snapshot.Nodes[4].Pods[0]
	newcomer.Name, newcomer.UID, newcomer.Passable, snapshot.Pending = "newcomer", "newcomer", true, []*model.Pod{&newcomer}
	if got := plan.Land(snapshot, "one", 1); !got.Ready || len(got.Fence) > 0 {
		t.Errorf("got %+v, want no fence around node d, which only a pending pod waits for", got)
	}
}
