package disruption

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/controller/apitest"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/taint"
)

// scene is a node that has run one pod for 99 hours, under a PDB that allows one eviction.
type scene struct {
	pool   *karpv1.NodePool
	claim  *karpv1.NodeClaim
	pod    *corev1.Pod
	pdb    *policyv1.PodDisruptionBudget
	create func(*corev1.Node, *corev1.Pod)
}

func (s scene) drift() {
	lifecycle.ClaimConditions(s.claim).Set(lifecycle.True(karpv1.ConditionDrifted), s.claim.CreationTimestamp.Time)
}

func (s scene) protectUntilTheDeadline() {
	s.claim.Spec.TerminationGracePeriod, s.pod.Annotations = "1h", map[string]string{karpv1.AnnotationDoNotDisrupt: "true"}
}

func (s scene) tolerate() {
	s.pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
}

func TestWhichNodesAreCandidates(t *testing.T) {
	for name, c := range map[string]struct {
		set  func(scene)
		want string
	}{
		"a settled node":                  {func(scene) {}, "optional"},
		"a drifted one":                   {scene.drift, "due"},
		"one near its expiry":             {func(s scene) { s.claim.Spec.ExpireAfter = "100h" }, "due"},
		"drifted, protected, with a term": {func(s scene) { s.drift(); s.protectUntilTheDeadline() }, "due"},
		"old, protected, with a term":     {func(s scene) { s.claim.Spec.ExpireAfter = "100h"; s.protectUntilTheDeadline() }, ""},
		"drifted under a budget of none": {func(s scene) {
			s.drift()
			s.pool.Spec.Disruption.Budgets = []karpv1.Budget{{Nodes: "0", Reasons: []karpv1.DisruptionReason{drifted}}}
		}, "optional"},
		"a tolerating pod": {scene.tolerate, "optional tied"},
		"a tolerating pod whose peer is stopping": {func(s scene) {
			s.tolerate()
			peer := s.pod.DeepCopy()
			peer.Name, peer.Spec.NodeName = "peer", "other"
			s.create(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "other"}, Spec: corev1.NodeSpec{Taints: taint.MarkLeaving(nil)}}, peer)
		}, ""},
		"a last pod that its PDB holds": {func(s scene) {
			s.tolerate()
			s.drift()
			s.pod.Annotations, s.pdb.Status.DisruptionsAllowed = map[string]string{lifecycle.AnnotationDrain: "last"}, 0
			s.pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "DaemonSet", Name: "shipper", Controller: new(true)}}
		}, ""},
	} {
		f := newFixture(t, "1")
		claim, node := apitest.RunningNode("a", f.clock.Now().Add(-99*time.Hour))
		claim.CreationTimestamp = metav1.NewTime(f.clock.Now().Add(-99 * time.Hour))
		in := metav1.ObjectMeta{Namespace: "default", Name: "web"}
		s := scene{
			pool: f.pool, claim: claim, pod: &corev1.Pod{ObjectMeta: in, Spec: corev1.PodSpec{NodeName: "a"}}, pdb: &policyv1.PodDisruptionBudget{ObjectMeta: in},
			create: func(node *corev1.Node, pod *corev1.Pod) { f.Create(node, pod) },
		}
		s.pool.Spec.Disruption.ConsolidationPolicy, s.pdb.Spec.Selector, s.pdb.Status.DisruptionsAllowed = "", &metav1.LabelSelector{}, 1
		c.set(s)
		f.Create(s.pod, s.pdb)
		found, err := f.reconciler.findCandidates(t.Context(), &view{
			pools: []*karpv1.NodePool{s.pool}, claimsByPool: map[string][]*karpv1.NodeClaim{s.pool.Name: {claim}},
			nodesByID: map[string]*corev1.Node{claim.Status.ProviderID: node},
		}, &inquiry{})
		f.Must(err)
		got := strings.Repeat("due", len(found.due)) + strings.Repeat("optional", len(found.optional)) + strings.Repeat(" tied", len(found.ties))
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
