package lifecycle

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

func TestProtectionOf(t *testing.T) {
	for value, want := range map[string]Protection{
		"true": {Active: true}, "2h": {Active: true, Until: noon(time.Hour)}, "1h": {Until: noon(0)},
		"false": {Invalid: true}, "True": {Invalid: true}, "": {Invalid: true}, "0s": {Invalid: true}, "-1h": {Invalid: true},
	} {
		if got := ProtectionOf(new(podThat("p", isProtected(value))), noon(0)); got != want {
			t.Errorf("%q: got %+v, want %+v", value, got, want)
		}
	}
	unstarted := podThat("p", isProtected("1s"), func(p *corev1.Pod) { p.Status.StartTime = nil })
	if !ProtectionOf(&unstarted, noon(0)).Active {
		t.Error("a duration ran out before its pod started")
	}
}

func TestDisruptionBlocker(t *testing.T) {
	type pods = []corev1.Pod
	type pdbs = []policyv1.PodDisruptionBudget
	allowing := func(n int32, changes ...func(*policyv1.PodDisruptionBudget)) policyv1.PodDisruptionBudget {
		pdb := policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "web"}}
		pdb.Spec.Selector, pdb.Status.DisruptionsAllowed = &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}, n
		for _, change := range changes {
			change(&pdb)
		}
		return pdb
	}
	alwaysAllow := func(b *policyv1.PodDisruptionBudget) { b.Spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow) }
	for _, tc := range []struct {
		name, nodeAnnotation string
		pods                 pods
		pdbs                 pdbs
		want                 string
	}{
		{name: "protected node", nodeAnnotation: "true", want: "the node is annotated"},
		{name: "a node takes no duration", nodeAnnotation: "1h"},
		{name: "protected DaemonSet pod", pods: pods{podThat("a", isDaemon, toleratesAll, isProtected("true"))}, want: "pod ns/a is annotated"},
		{name: "only live pods count", pdbs: pdbs{allowing(0)},
			pods: pods{podThat("a", hasFinished, isProtected("true")), podThat("b", stopsBy(0, 30), isProtected("true"))}},
		{name: "exhausted PDB", pods: pods{podThat("a")}, pdbs: pdbs{allowing(0)}, want: "allows no disruption"},
		{name: "evictions are paced by their PDB", pods: pods{podThat("a"), podThat("b")}, pdbs: pdbs{allowing(1)}},
		{name: "two PDBs", pods: pods{podThat("a")}, pdbs: pdbs{allowing(5), allowing(5)}, want: "both cover it"},
		{name: "PDBs of other pods", pods: pods{podThat("a")}, pdbs: pdbs{
			allowing(0, func(b *policyv1.PodDisruptionBudget) { b.Namespace = "other" }),
			allowing(0, func(b *policyv1.PodDisruptionBudget) { b.Spec.Selector = nil })}},
		{name: "AlwaysAllow frees an unready pod", pods: pods{podThat("a", isUnready)}, pdbs: pdbs{allowing(0, alwaysAllow)}},
		{name: "but not a ready one", pods: pods{podThat("a")}, pdbs: pdbs{allowing(0, alwaysAllow)}, want: "allows no disruption"},
		{name: "tolerating pods stop together", pods: pods{podThat("a", toleratesAll), podThat("b", toleratesAll)},
			pdbs: pdbs{allowing(1)}, want: "would stop together"},
		{name: "which a PDB may allow", pods: pods{podThat("a", toleratesAll), podThat("b", toleratesAll)}, pdbs: pdbs{allowing(2)}},
		{name: "a tolerating DaemonSet pod goes with its node", pods: pods{podThat("a", toleratesAll, isDaemon)}, pdbs: pdbs{allowing(0)}},
	} {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{karpv1.AnnotationDoNotDisrupt: tc.nodeAnnotation}}}
		if got := DisruptionBlocker(node, tc.pods, tc.pdbs, noon(0)); (got == "") != (tc.want == "") || !strings.Contains(got, tc.want) {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
	}
}
