package lifecycle_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/controller/apitest"
	"tenon.sh/tenon/internal/lifecycle"
)

func TestSurplusGoesInOrderOfDisturbance(t *testing.T) {
	now := time.Date(2030, 1, 7, 12, 0, 0, 0, time.UTC)
	replica := func(name string, age time.Duration, pods int) lifecycle.Replica {
		claim, _ := apitest.RunningNode(name, now.Add(-age))
		claim.Spec.ExpireAfter, claim.Annotations = "10h", map[string]string{}
		r := lifecycle.Replica{Name: name, Claim: claim, Pods: []corev1.Pod{*apitest.DaemonPod("agent", name)}}
		for range pods {
			r.Pods = append(r.Pods, *apitest.RunningPod("web", name))
		}
		return r
	}
	unlaunched, guarded, successor := replica("unlaunched", 0, 0), replica("guarded", 9*time.Hour, 1), replica("successor", time.Minute, 5)
	unlaunched.Claim.Status.ProviderID = ""
	guarded.Pods[1].Annotations[karpv1.AnnotationDoNotDisrupt] = "true"
	successor.Claim.Annotations[lifecycle.AnnotationReplaces] = lifecycle.ReasonNodePoolDrifted
	replicas := []lifecycle.Replica{guarded, successor, replica("young", time.Hour, 1), replica("old", 9*time.Hour, 3), replica("empty", time.Hour, 0), unlaunched}
	order := func() (names []string) {
		for _, r := range lifecycle.Surplus(replicas, 1, now) {
			names = append(names, r.Name)
		}
		return names
	}

	if diff := cmp.Diff([]string{"unlaunched", "empty", "old", "young", "successor"}, order()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	lifecycle.NoteRollBack(guarded.Claim, false, now)
	if diff := cmp.Diff([]string{"unlaunched", "successor", "empty", "old", "young"}, order()); diff != "" {
		t.Errorf("after a roll-back (-want +got):\n%s", diff)
	}
}
