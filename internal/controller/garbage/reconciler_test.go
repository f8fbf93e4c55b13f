package garbage

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/record"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/cloud/cloudtest"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
)

// scene starts as a healthy machine, which each test damages in its own way.
type scene struct {
	cloud.Provider
	instance *cloud.Instance
	claim    *karpv1.NodeClaim
	node     *corev1.Node

	unlisted, staleCache       bool
	listErr, getErr, readerErr error
	removed                    []string
}

func (*scene) NodeClassKinds() []schema.GroupVersionKind {
	return []schema.GroupVersionKind{{Kind: "Class"}}
}

func (s *scene) List(context.Context) ([]*cloud.Instance, error) {
	if s.instance == nil || s.unlisted {
		return nil, s.listErr
	}
	return []*cloud.Instance{s.instance}, s.listErr
}

func (s *scene) Get(context.Context, string) (*cloud.Instance, error) {
	if s.instance == nil && s.getErr == nil {
		return nil, cloud.ErrNotFound
	}
	return s.instance, s.getErr
}

func (s *scene) Terminate(context.Context, string) error {
	s.removed = append(s.removed, "instance")
	return nil
}

func (s *scene) notReady() { s.node.Status.Conditions = nil }

func TestSweep(t *testing.T) {
	now, broken := time.Unix(1e9, 0), errors.New("broken")
	for _, test := range []struct {
		name   string
		damage func(*scene)
		want   []string
	}{
		{"healthy", func(*scene) {}, nil},
		{"no claim", func(s *scene) { s.claim = nil }, []string{"node", "instance"}},
		{"no claim, and a Node to drain", func(s *scene) { s.claim, s.node.Finalizers = nil, []string{karpv1.TerminationFinalizer} }, []string{"node"}},
		{"the claim has yet to record its instance", func(s *scene) { s.claim.Status = karpv1.NodeClaimStatus{} }, nil},
		{"the claim recorded another instance", func(s *scene) { s.claim.Status = karpv1.NodeClaimStatus{ProviderID: "other"} }, []string{"node", "instance"}},
		{"the cache lacks the claim", func(s *scene) { s.staleCache = true }, nil},
		{"the claims cannot be listed", func(s *scene) { s.staleCache, s.readerErr = true, broken }, nil},
		{"a young instance names no claim", func(s *scene) { s.claim, s.instance.ClaimUID = nil, "" }, nil},
		{"no instance", func(s *scene) { s.instance = nil; s.notReady() }, []string{"claim"}},
		{"no instance and no Node", func(s *scene) { s.instance, s.node.Name = nil, "another" }, []string{"claim"}},
		{"no instance, but a Ready Node", func(s *scene) { s.instance = nil }, nil},
		{"no instance, for a claim not yet registered", func(s *scene) { s.instance, s.claim.Status.Conditions = nil, nil; s.notReady() }, nil},
		{"no instance, for another provider's claim", func(s *scene) { s.instance, s.claim.Spec.NodeClassRef.Kind = nil, "Other"; s.notReady() }, nil},
		{"the instance is newer than the listing", func(s *scene) { s.unlisted = true; s.notReady() }, nil},
		{"the listing fails", func(s *scene) { s.instance, s.listErr = nil, broken; s.notReady() }, nil},
		{"the cloud cannot say", func(s *scene) { s.instance, s.getErr = nil, broken; s.notReady() }, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := &scene{
				instance: &cloud.Instance{ProviderID: "id", ClaimUID: "uid", LaunchedAt: now},
				claim:    &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: "claim", UID: "uid"}},
				node:     &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node"}, Spec: corev1.NodeSpec{ProviderID: "id"}},
			}
			s.claim.Spec.NodeClassRef.Kind = "Class"
			s.claim.Status = karpv1.NodeClaimStatus{ProviderID: "id", NodeName: "node", Conditions: []metav1.Condition{lifecycle.True(karpv1.ConditionRegistered)}}
			s.node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
			test.damage(s)

			result, err := s.reconciler(now).Reconcile(t.Context(), reconcile.Request{})
			if !slices.Equal(s.removed, test.want) {
				t.Errorf("removed %q, want %q", s.removed, test.want)
			}
			if wantErr := errors.Join(s.listErr, s.getErr, s.readerErr) != nil; (err != nil) != wantErr || err == nil && result.RequeueAfter != DefaultInterval {
				t.Errorf("Reconcile = %+v, %v", result, err)
			}
		})
	}
}

func (s *scene) reconciler(now time.Time) *Reconciler {
	objects := []client.Object{s.node}
	if s.claim != nil {
		objects = append(objects, s.claim)
	}
	api, clock := cloudtest.NewAPI(objects...), clocktesting.NewFakeClock(now)
	cached, direct := api, api
	if s.staleCache {
		cached = cloudtest.NewAPI(s.node.DeepCopy())
	}
	if s.readerErr != nil {
		direct = interceptor.NewClient(api, interceptor.Funcs{
			List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error {
				return s.readerErr
			},
		})
	}
	cached = interceptor.NewClient(cached, interceptor.Funcs{
		Delete: func(_ context.Context, _ client.WithWatch, object client.Object, _ ...client.DeleteOption) error {
			s.removed = append(s.removed, object.GetName())
			return nil
		},
	})
	return &Reconciler{Client: cached, Reader: direct, Provider: s, Clock: clock,
		Recorder: event.NewRecorder(&record.FakeRecorder{}, clock), Log: slog.New(slog.DiscardHandler)}
}
