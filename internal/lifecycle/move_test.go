package lifecycle

import (
	"strconv"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

func TestAReplacementThatNeverInitializesRollsItsMoveBack(t *testing.T) {
	lead := &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: "old"}}
	record := NewDisruptionRecord(karpv1.DisruptionReasonDrifted, noon(0))
	record.Move = &MoveRecord{Lead: "old", Stage: MoveLaunched, Members: []string{"old"}, Replacements: []string{"new"}}
	if err := record.WriteTo(lead); err != nil {
		t.Fatal(err)
	}
	move := Move{Lead: "old", Members: []Member{{lead, &corev1.Node{}}}, Replacements: []*karpv1.NodeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "new"}}}}
	if step := move.NextStep(noon(0).Add(9 * time.Minute)); step.Action != MoveWait {
		t.Errorf("after nine minutes: %+v", step)
	}
	if step := move.NextStep(noon(0).Add(10 * time.Minute)); step.Action != MoveRollBack || !step.Failed || !strings.Contains(step.Why, "is kept") {
		t.Errorf("after ten minutes: %+v", step)
	}
	NoteRollBack(lead, true, noon(0))
	first := MoveBackoffOf(lead).Until.Sub(noon(0))
	if NoteRollBack(lead, true, noon(0)); first <= 0 || MoveBackoffOf(lead).Until.Sub(noon(0)) != 2*first {
		t.Errorf("the pauses end after %s and at %s", first, MoveBackoffOf(lead).Until)
	}
}

func TestDriftHaltsAfterThreeRoundsOfFailureUntilThePoolIsEdited(t *testing.T) {
	pool, now := &karpv1.NodePool{}, noon(0)
	for round := range DriftHaltsAt {
		record := NewDisruptionRecord(karpv1.DisruptionReasonDrifted, now)
		for range 5 {
			if now = now.Add(time.Minute); DriftHalted(pool) && round < DriftHaltsAt-1 {
				t.Fatalf("halted in round %d", round)
			}
			NoteDriftFailure(pool, record, now)
		}
	}
	if !DriftHalted(pool) {
		t.Error("not halted")
	}
	if pool.Generation++; DriftHalted(pool) {
		t.Error("still halted after an edit")
	}
}

func TestNodesComeDueApartAndAheadOfTheirExpiry(t *testing.T) {
	claim := &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(noon(0))}}
	claim.Spec.ExpireAfter = "100h"
	hours := map[int]bool{}
	for i := range 50 {
		claim.UID = types.UID(strconv.Itoa(i*7919) + "-uid")
		at, _ := DueAt(claim)
		if hours[int(at.Sub(noon(0)).Hours())] = true; at.Before(noon(0).Add(90*time.Hour)) || at.After(noon(0).Add(95*time.Hour)) {
			t.Errorf("due after %s", at.Sub(noon(0)))
		}
	}
	if len(hours) < 4 {
		t.Errorf("all are due in the hours %v", hours)
	}
	for _, claim.Spec.ExpireAfter = range []karpv1.Duration{"59m", karpv1.Never} {
		if _, due := DueAt(claim); due {
			t.Errorf("a lifetime of %s is rotated", claim.Spec.ExpireAfter)
		}
	}
}

func TestPoolDrift(t *testing.T) {
	for want, edit := range map[string]func(*karpv1.NodePool){
		"":                    func(p *karpv1.NodePool) { p.Spec.Weight = new(int32(3)) },
		ReasonNodePoolDrifted: func(p *karpv1.NodePool) { p.Spec.Template.Metadata.Labels = map[string]string{"a": "b"} },
		ReasonRequirementsDrifted: func(p *karpv1.NodePool) {
			p.Spec.Template.Spec.Requirements = []karpv1.Requirement{{Key: corev1.LabelArchStable, Operator: corev1.NodeSelectorOpIn, Values: []string{"arm64"}}}
		},
	} {
		pool, claim := &karpv1.NodePool{}, &karpv1.NodeClaim{}
		stamp := func() map[string]string {
			return map[string]string{karpv1.AnnotationNodePoolHash: pool.Hash(), karpv1.AnnotationNodePoolHashVersion: "v3"}
		}
		claim.Annotations, claim.Labels = stamp(), map[string]string{corev1.LabelArchStable: "amd64"}
		edit(pool)
		if pool.Annotations = stamp(); PoolDrift(pool, claim) != want {
			t.Errorf("got %q, want %q", PoolDrift(pool, claim), want)
		}
	}
}

func TestSchedulesRunInThePoolsTimeZone(t *testing.T) {
	pool := &karpv1.NodePool{}
	pool.Spec.Disruption.Budgets = []karpv1.Budget{{Nodes: "0", Schedule: "0 20 * * *", Duration: "2h"}}
	for zone, closed := range map[string]bool{"": false, "Asia/Tokyo": true, "Europe/Berlin": false, "Mars/Olympus": true} {
		pool.Annotations = map[string]string{AnnotationTimeZone: zone}
		if allowance, err := PoolAllowance(pool, karpv1.DisruptionReasonEmpty, PoolCensus{Nodes: 1}, noon(0)); (allowance.Left == 0) != closed || (err != nil) != (zone == "Mars/Olympus") {
			t.Errorf("in %q: %+v, %v", zone, allowance, err)
		}
	}
}

func TestABrakeThatCannotBeReadIsOn(t *testing.T) {
	for _, key := range []string{AnnotationDisruptionMode, AnnotationEvictionsPerMinute} {
		if brakes, err := (Brakes{}).With(map[string]string{key: "none"}); brakes.Mode != ModeOff || err == nil {
			t.Errorf("%s: %+v, %v", key, brakes, err)
		}
	}
}

func TestDisruptionAndRepairPauseWhileManyNodesAreDown(t *testing.T) {
	for _, c := range []struct {
		all, down      int
		paused, spared bool
	}{{2, 1, false, false}, {4, 2, false, true}, {15, 3, false, false}, {14, 3, true, false}, {15, 4, true, true}} {
		nodes := make([]corev1.Node, c.all)
		var pointers []*corev1.Node
		for i := range nodes {
			nodes[i].Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
			if pointers = append(pointers, &nodes[i]); i < c.down {
				nodes[i].Status.Conditions[0].Status = corev1.ConditionUnknown
			}
		}
		if (Outage(pointers) != "") != c.paused || TooManyToRepair(nodes) != c.spared {
			t.Errorf("%+v: got %q and %t", c, Outage(pointers), TooManyToRepair(nodes))
		}
	}
}

func TestWhichPodsSurge(t *testing.T) {
	pod := &corev1.Pod{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}}
	pool := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{AnnotationSurge: "true"}}}
	volume := func(mode corev1.PersistentVolumeAccessMode) []*corev1.PersistentVolumeClaim {
		return []*corev1.PersistentVolumeClaim{{Spec: corev1.PersistentVolumeClaimSpec{AccessModes: []corev1.PersistentVolumeAccessMode{mode}}}}
	}
	plain, declines, recreates := &appsv1.Deployment{}, &appsv1.Deployment{}, &appsv1.Deployment{}
	declines.Annotations, recreates.Spec.Strategy.Type = map[string]string{AnnotationSurge: "false"}, appsv1.RecreateDeploymentStrategyType
	zonal := pod.DeepCopy()
	zonal.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelTopologyZone, LabelSelector: &metav1.LabelSelector{}}},
	}}
	for name, wrong := range map[string]bool{
		"by its pool":     !Surges(pod, plain, pool, nil),
		"a shared volume": !Surges(pod, plain, pool, volume(corev1.ReadWriteMany)),
		"one to a zone":   Surges(zonal, plain, pool, nil),
		"unasked":         Surges(pod, plain, &karpv1.NodePool{}, nil),
		"declined":        Surges(pod, declines, pool, nil),
		"Recreate":        Surges(pod, recreates, pool, nil),
		"ReadWriteOnce":   Surges(pod, plain, pool, volume(corev1.ReadWriteOnce)),
	} {
		if wrong {
			t.Errorf("%s: wrong", name)
		}
	}
}
