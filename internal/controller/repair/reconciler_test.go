package repair

import (
	"log/slog"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/controller/apitest"
	"tenon.sh/tenon/internal/event"
)

type anyCloud struct{ cloud.Provider }

func (anyCloud) NodeClassKinds() []schema.GroupVersionKind { return apitest.ClassKinds() }

func TestANodeIsReplacedByForceAfterHalfAnHourUnlessItsPeersAreDownToo(t *testing.T) {
	for _, c := range []struct {
		down           []string
		since          time.Duration
		kwok, replaced bool
	}{
		{[]string{"a"}, 29 * time.Minute, false, false}, {[]string{"a"}, 30 * time.Minute, false, true}, {[]string{"a", "b"}, time.Hour, false, false},
		{[]string{"a"}, 9 * time.Minute, true, false}, {[]string{"a"}, 10 * time.Minute, true, true},
	} {
		clock, api := clocktesting.NewFakeClock(time.Date(2030, 1, 7, 12, 0, 0, 0, time.UTC)), apitest.New(t)
		for _, name := range c.down {
			claim, node := apitest.RunningNode(name, clock.Now().Add(-2*time.Hour))
			node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, LastTransitionTime: metav1.NewTime(clock.Now().Add(-c.since))}}
			if !c.kwok {
				delete(node.Labels, kwokv1alpha1.LabelNodeClass)
			}
			api.Create(claim, node)
		}
		r := &Reconciler{Client: api.Cached(), Provider: anyCloud{}, Clock: clock, Recorder: event.NewRecorder(api, clock), Log: slog.New(slog.DiscardHandler)}
		_, err := r.Reconcile(t.Context(), reconcile.Request{NamespacedName: client.ObjectKey{Name: "a"}})
		api.Must(err)
		claim := &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: "a"}}
		api.Exists(claim)
		if (claim.DeletionTimestamp != nil) != c.replaced || (claim.Annotations[karpv1.AnnotationTerminationTimestamp] != "") != c.replaced {
			t.Errorf("%+v: deleted at %v, with the annotations %v", c, claim.DeletionTimestamp, claim.Annotations)
		}
	}
}
