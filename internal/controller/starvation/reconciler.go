// Package starvation reports DaemonSet pods for which Tenon's nodes have no room left, and marks those nodes for replacement.
package starvation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
)

const (
	// Patience is how long kube-scheduler has to make room by preemption, and how often a waiting pod is looked at.
	Patience = 10 * time.Second
	// quiet is how long a warning is not repeated.
	quiet = 24 * time.Hour
)

// Reconciler looks at one pod.
type Reconciler struct {
	Client   client.Client
	Provider cloud.Provider
	Clock    clock.PassiveClock
	Recorder *event.Recorder
}

// SetupWithManager runs the reconciler under mgr, whose cache must have package index's indexes.
func (r *Reconciler) SetupWithManager(_ context.Context, mgr manager.Manager) error {
	// In a large scale-up thousands are still in kube-scheduler's queue.
	waiting := predicate.NewPredicateFuncs(func(object client.Object) bool {
		pod := object.(*corev1.Pod)
		return waits(pod) && ingest.Refused(pod)
	})
	return builder.ControllerManagedBy(mgr).Named("starvation").For(&corev1.Pod{}, builder.WithPredicates(waiting)).Complete(r)
}

func waits(pod *corev1.Pod) bool {
	return pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil && !ingest.Finished(pod) && ingest.DaemonNode(pod) != ""
}

// Reconcile warns if the pod is a DaemonSet's and its node is too full for it, and marks the node's claim.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	// 1. kube-scheduler must have had its time.
	pod := &corev1.Pod{}
	if err := r.Client.Get(ctx, request.NamespacedName, pod); err != nil || !waits(pod) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if left := Patience - r.Clock.Since(pod.CreationTimestamp.Time); left > 0 {
		return reconcile.Result{RequeueAfter: left}, nil
	}

	// 2. The node must be Tenon's, and too full.
	again := reconcile.Result{RequeueAfter: Patience}
	node, claim, err := r.nodeFor(ctx, pod)
	if err != nil {
		return reconcile.Result{}, err
	}
	if claim == nil {
		return again, nil
	}
	bound, err := index.PodsOn(ctx, r.Client, node.Name)
	if err != nil {
		return reconcile.Result{}, err
	}
	lacking := lacks(pod, node, bound)
	if len(lacking) == 0 {
		return again, nil
	}

	// 3. Both are told, and the claim is marked unless the node is to stay.
	pool, err := index.PoolOf(ctx, r.Client, claim)
	if err != nil {
		return reconcile.Result{}, err
	}
	if why := lifecycle.WhyStarvedNodeStays(pool, claim); why != "" {
		r.warn(pod, node, lacking, "stays, since "+why)
		return again, nil
	}
	r.warn(pod, node, lacking, "counts as drifted")
	return reconcile.Result{}, r.mark(ctx, claim, request.String())
}

// nodeFor returns the node that a DaemonSet's pod is for, with its claim, if it is Tenon's, initialized and not being deleted.
func (r *Reconciler) nodeFor(ctx context.Context, pod *corev1.Pod) (*corev1.Node, *karpv1.NodeClaim, error) {
	node := &corev1.Node{}
	if err := r.Client.Get(ctx, client.ObjectKey{Name: ingest.DaemonNode(pod)}, node); err != nil {
		return nil, nil, client.IgnoreNotFound(err)
	}
	if node.Labels[karpv1.LabelInitialized] != "true" || node.DeletionTimestamp != nil {
		return nil, nil, nil
	}
	claim, err := index.SoleClaimWith(ctx, r.Client, node.Spec.ProviderID)
	if err != nil || claim == nil || !cloud.Serves(r.Provider, claim.Spec.NodeClassRef) {
		return nil, nil, err
	}
	return node, claim, nil
}

func (r *Reconciler) warn(pod *corev1.Pod, node *corev1.Node, lacking []string, fate string) {
	warning := event.Event{
		Warning: true, Reason: "DaemonSetPodStarved", Quiet: quiet,
		Message: fmt.Sprintf("Node %s has no room (%s) for the DaemonSet pod %s/%s, and %s; a DaemonSet of higher priority would make room at once",
			node.Name, strings.Join(lacking, ", "), pod.Namespace, pod.Name, fate),
	}
	r.Recorder.Publish(pod, warning)
	r.Recorder.Publish(node, warning)
}

// mark names the starved pod on the claim, where the disruption controller finds it.
func (r *Reconciler) mark(ctx context.Context, claim *karpv1.NodeClaim, pod string) error {
	if claim.Annotations[lifecycle.AnnotationStarved] == pod {
		return nil
	}
	before := claim.DeepCopy()
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, lifecycle.AnnotationStarved, pod)
	return client.IgnoreNotFound(r.Client.Patch(ctx, claim, client.MergeFrom(before)))
}

// lacks names the resources of which the node will have too little for the pod, once the pods that are leaving have left.
func lacks(pod *corev1.Pod, node *corev1.Node, bound []corev1.Pod) []string {
	wanted, used := ingest.Requests(pod), model.Resources{}
	for i := range bound {
		if other := &bound[i]; other.DeletionTimestamp == nil && !ingest.Finished(other) {
			used.Add(ingest.Requests(other))
		}
	}
	allocatable := model.ResourcesOf(node.Status.Allocatable)
	var lacking []string
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		// A device that the node does not advertise is not a matter of room.
		if wanted[name] > 0 && allocatable[name] > 0 && used[name]+wanted[name] > allocatable[name] {
			lacking = append(lacking, string(name))
		}
	}
	return lacking
}
