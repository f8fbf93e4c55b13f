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
	resourcehelper "k8s.io/component-helpers/resource"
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
	quiet    = 24 * time.Hour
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
	waiting := predicate.NewPredicateFuncs(func(object client.Object) bool { return waits(object.(*corev1.Pod)) })
	return builder.ControllerManagedBy(mgr).Named("starvation").For(&corev1.Pod{}, builder.WithPredicates(waiting)).Complete(r)
}

func waits(pod *corev1.Pod) bool {
	return pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil && !ingest.Finished(pod) && ingest.DaemonNode(pod) != ""
}

// Reconcile warns if the pod is a DaemonSet's, and its node is too full for it.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	pod, node := &corev1.Pod{}, &corev1.Node{}
	if err := r.Client.Get(ctx, request.NamespacedName, pod); err != nil || !waits(pod) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if left := Patience - r.Clock.Since(pod.CreationTimestamp.Time); left > 0 {
		return reconcile.Result{RequeueAfter: left}, nil
	}
	again := reconcile.Result{RequeueAfter: Patience}
	if err := r.Client.Get(ctx, client.ObjectKey{Name: ingest.DaemonNode(pod)}, node); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	if node.Labels[karpv1.LabelInitialized] != "true" || node.DeletionTimestamp != nil {
		return again, nil
	}
	var claims karpv1.NodeClaimList
	if err := r.Client.List(ctx, &claims, client.MatchingFields{index.ClaimProviderID: node.Spec.ProviderID}); err != nil {
		return reconcile.Result{}, err
	}
	if len(claims.Items) != 1 || !cloud.Serves(r.Provider, claims.Items[0].Spec.NodeClassRef) {
		return again, nil
	}
	var bound corev1.PodList
	if err := r.Client.List(ctx, &bound, client.MatchingFields{index.PodNodeName: node.Name}); err != nil {
		return reconcile.Result{}, err
	}
	lacking := lacks(pod, node, bound.Items)
	if len(lacking) == 0 {
		return again, nil
	}
	claim, before, pool := &claims.Items[0], claims.Items[0].DeepCopy(), &karpv1.NodePool{}
	if err := r.Client.Get(ctx, client.ObjectKey{Name: claim.Labels[karpv1.LabelNodePool]}, pool); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	fate, spared := "counts as drifted", lifecycle.SparedStarvation(pool, claim)
	if spared {
		fate = "stays, since Tenon did not launch it and its pool moves no pods to save money"
	}
	warning := event.Event{
		Warning: true, Reason: "DaemonSetPodStarved", Quiet: quiet,
		Message: fmt.Sprintf("Node %s has no room (%s) for the DaemonSet pod %s/%s, and %s; a DaemonSet of higher priority would make room at once",
			node.Name, strings.Join(lacking, ", "), pod.Namespace, pod.Name, fate),
	}
	r.Recorder.Publish(pod, warning)
	r.Recorder.Publish(node, warning)
	if spared {
		return again, nil
	}
	if claim.Annotations[lifecycle.AnnotationStarved] == request.String() {
		return reconcile.Result{}, nil
	}
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, lifecycle.AnnotationStarved, request.String())
	return reconcile.Result{}, client.IgnoreNotFound(r.Client.Patch(ctx, claim, client.MergeFrom(before)))
}

// lacks names the resources of which the node will have too little for the pod, once the pods that are leaving have left.
func lacks(pod *corev1.Pod, node *corev1.Node, bound []corev1.Pod) []string {
	wanted, used := requestsOf(pod), model.Resources{}
	for i := range bound {
		if other := &bound[i]; other.DeletionTimestamp == nil && !ingest.Finished(other) {
			used.Add(requestsOf(other))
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

func requestsOf(pod *corev1.Pod) model.Resources {
	requests := model.ResourcesOf(resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}))
	requests[corev1.ResourcePods] = 1
	return requests
}
