package simulation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// buggyClient lets a test change Tenon's writes. A nil field leaves them alone.
type buggyClient struct {
	client.Client
	create func(*karpv1.NodeClaim)
	patch  func(client.Object)
	// deletes pods that it should evict.
	deletes bool
	// skip drops a write, and says that it worked.
	skip func(verb string, object client.Object) bool
}

func (b buggyClient) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	if b.create != nil {
		b.create(object.(*karpv1.NodeClaim))
	}
	if b.skip != nil && b.skip("create", object) {
		return nil
	}
	return b.Client.Create(ctx, object, options...)
}

func (b buggyClient) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	if b.patch != nil {
		b.patch(object)
	}
	return b.Client.Patch(ctx, object, patch, options...)
}

func (b buggyClient) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	if b.skip != nil && b.skip("delete", object) {
		return nil
	}
	return b.Client.Delete(ctx, object, options...)
}

func (b buggyClient) SubResource(name string) client.SubResourceClient {
	if b.deletes {
		return deleter{b.Client.SubResource(name), b.Client}
	}
	return b.Client.SubResource(name)
}

type deleter struct {
	client.SubResourceClient
	parent client.Client
}

func (d deleter) Create(ctx context.Context, pod, _ client.Object, _ ...client.SubResourceCreateOption) error {
	return d.parent.Delete(ctx, pod)
}

// misreader changes what the API server tells Tenon.
type misreader[T client.Object] struct {
	client.Reader
	bug func(T)
}

func (m misreader[T]) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	return errors.Join(m.Reader.List(ctx, list, options...), meta.EachListItem(list, func(object runtime.Object) error {
		if typed, ok := object.(T); ok {
			m.bug(typed)
		}
		return nil
	}))
}

func inListsOf[T client.Object](bug func(T)) Options {
	return Options{WrapReader: func(r client.Reader) client.Reader { return misreader[T]{r, bug} }}
}

func inClient(bug buggyClient) Options {
	return Options{WrapClient: func(c client.Client) client.Client { bug.Client = c; return bug }}
}

func inPatchesOf[T client.Object](bug func(T)) Options {
	return inClient(buggyClient{patch: func(object client.Object) {
		if typed, ok := object.(T); ok {
			bug(typed)
		}
	}})
}

// buggyCloud takes a new token for each launch, or forgets to end instances.
type buggyCloud struct {
	cloud.Provider
	freshTokens, neverEnds bool
	calls                  int
}

func (b *buggyCloud) Launch(ctx context.Context, claim *karpv1.NodeClaim) (*cloud.Instance, error) {
	if b.calls++; b.freshTokens {
		claim = claim.DeepCopy()
		claim.UID += types.UID(strconv.Itoa(b.calls))
	}
	return b.Provider.Launch(ctx, claim)
}

func (b *buggyCloud) Terminate(ctx context.Context, providerID string) error {
	if b.neverEnds {
		return cloud.ErrNotFound
	}
	return b.Provider.Terminate(ctx, providerID)
}

func inCloud(bug buggyCloud) Options {
	return Options{WrapProvider: func(p cloud.Provider) cloud.Provider { own := bug; own.Provider = p; return &own }}
}

func TestEachInvariantCatchesABug(t *testing.T) {
	serial := 0
	for invariant, bug := range map[Invariant]Options{
		OneInstancePerClaim: inCloud(buggyCloud{freshTokens: true}),
		NoInstanceLeft:      inCloud(buggyCloud{neverEnds: true}),
		// A retry takes a new name.
		OneNodePerNeed: inClient(buggyClient{create: func(claim *karpv1.NodeClaim) { serial++; claim.Name += strconv.Itoa(serial) }}),
		// A claim asks for a larger type than was planned.
		LimitsHold: inClient(buggyClient{create: func(claim *karpv1.NodeClaim) {
			i := slices.IndexFunc(claim.Spec.Requirements, func(r karpv1.Requirement) bool { return r.Key == corev1.LabelInstanceTypeStable })
			claim.Spec.Requirements[i].Values = []string{"cores-8"}
		}}),
		TaintsBeforePods: inPatchesOf(func(node *corev1.Node) { node.Spec.Taints = withoutTaint(node.Spec.Taints, keyDedicated) }),
		// A drain cordons.
		CordonsUntouched: inPatchesOf(func(node *corev1.Node) { node.Spec.Unschedulable = taint.IsLeaving(node.Spec.Taints) }),
		// Stamping a pool widens its budget.
		BudgetsHold:       inPatchesOf(func(pool *karpv1.NodePool) { pool.Spec.Disruption.Budgets[0].Nodes = "100%" }),
		PDBsHold:          inClient(buggyClient{deletes: true}),
		ProtectedPodsStay: inListsOf(func(pod *corev1.Pod) { pod.Annotations = nil }),
		// A move commits as soon as it has launched.
		ReplacementsFirst: inPatchesOf(func(claim *karpv1.NodeClaim) {
			if record, ok := lifecycle.DisruptionRecordOf(claim); ok && len(cmp.Or(record.Move, &lifecycle.MoveRecord{}).Replacements) > 0 {
				record.Move.Replacements, record.Move.Stage = nil, lifecycle.MoveCommitted
				_ = record.WriteTo(claim)
			}
		}),
		NoPanic:         inPatchesOf(func(node *corev1.Node) { _ = node.Spec.Taints[0] }),
		FeasiblePodsRun: inClient(buggyClient{skip: func(verb string, _ client.Object) bool { return verb == "create" }}),
		// A chosen node is rolled back for ever.
		NoClaimLeft:     inPatchesOf(func(claim *karpv1.NodeClaim) { delete(claim.Annotations, lifecycle.AnnotationDisruption) }),
		NoFinalizerLeft: inPatchesOf(func(claim *karpv1.NodeClaim) { claim.Finalizers = []string{karpv1.TerminationFinalizer} }),
		// A reservation never ends.
		NoTaintLeft: inPatchesOf(func(claim *karpv1.NodeClaim) { claim.Annotations[model.AnnotationReserved] = "true" }),
		// A pool's hash never settles.
		ComesToRest: inPatchesOf(func(pool *karpv1.NodePool) {
			serial++
			pool.Annotations[karpv1.AnnotationNodePoolHash] = strconv.Itoa(serial)
		}),
	} {
		t.Run(string(invariant), func(t *testing.T) {
			const tries = 200
			sound := Options{Patience: 90 * time.Second}
			bug.Patience = sound.Patience
			for seed := range uint64(tries) {
				if v := Run(seed+1, bug).Violation; v != nil && v.Invariant == invariant && Run(seed+1, sound).Violation == nil {
					t.Logf("seed %d: %s", seed+1, v)
					return
				}
			}
			t.Errorf("%d seeds did not catch the bug", tries)
		})
	}
}
