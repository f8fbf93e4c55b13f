package simulation

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/controller/disruption"
	"tenon.sh/tenon/internal/controller/nodepool"
	"tenon.sh/tenon/internal/controller/reservation"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/taint"
)

// This file restates each controller's SetupWithManager, which needs a manager
// and its goroutines: what wakes which loop, and how soon. Keep the two alike.

// whole is the work item of a loop that looks at the whole cluster.
const whole = ""

type loops struct {
	provision, reservation, claim, pool, activity, disruption, nodeEnd, claimEnd, garbage, supply *loop

	all []*loop
}

func newLoops(p *process) loops {
	var l loops
	add := func(name string, do reconcile.Func, firstRetry, lastRetry time.Duration) *loop {
		l.all = append(l.all, &loop{
			process: p, name: name, reconcile: do, firstRetry: firstRetry, lastRetry: lastRetry,
			delayed: map[string]time.Duration{}, failures: map[string]int{},
		})
		return l.all[len(l.all)-1]
	}
	const ms = time.Millisecond
	c := p.controllers
	l.provision = add("provision", func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		p.waiting = needs{}
		p.waiting.note(p.cache)
		return c.Provision.Reconcile(ctx, request)
	}, time.Second, 10*time.Second)
	l.reservation = add("reservation", c.Reservation.Reconcile, 200*ms, 5*time.Second)
	l.claim = add("nodeclaim", c.NodeClaim.Reconcile, 100*ms, time.Minute)
	l.pool = add("nodepool", c.NodePool.Reconcile, 5*ms, 1000*time.Second)
	l.activity = add("activity", c.Disruption.ReconcileClaim, 500*ms, 10*time.Second)
	l.disruption = add("disruption", c.Disruption.Reconcile, 500*ms, 10*time.Second)
	l.nodeEnd = add("node termination", c.Termination.ReconcileNode, 100*ms, 10*time.Second)
	l.claimEnd = add("claim termination", c.Termination.Reconcile, 100*ms, 10*time.Second)
	l.garbage = add("garbage", c.Garbage.Reconcile, time.Second, 2*time.Minute)
	l.supply = add("supply", c.Supply.Reconcile, 5*ms, 1000*time.Second)
	l.provision.eager = true
	l.provision.add(whole)
	l.garbage.add(whole)
	return l
}

func (l loops) resume() {
	for _, each := range l.all {
		each.resume()
	}
}

// route wakes the loops that watch for a change, which the cache already shows.
func (p *process) route(c change) {
	if p.controllers.Provision.Notice(c.object(), c.after == nil) {
		p.loops.provision.add(whole)
	}
	if p.loops.provision.busy && p.waiting != nil {
		p.waiting.note(p.cache)
	}
	if reservation.Concerns(c.before) || reservation.Concerns(c.after) {
		p.loops.reservation.addAfter(whole, 200*time.Millisecond)
	}
	switch object := c.object().(type) {
	case *karpv1.NodePool:
		p.loops.pool.add(object.Name)
		if c.before != nil && c.before.GetGeneration() == object.Generation && maps.Equal(c.before.GetAnnotations(), object.Annotations) {
			return
		}
		for _, claim := range all[*karpv1.NodeClaim](p.cache) {
			if claim.Labels[karpv1.LabelNodePool] == object.Name {
				p.loops.activity.add(claim.Name)
			}
		}
	case *karpv1.NodeClaim:
		p.routeClaim(c, object)
	case *corev1.Node:
		p.routeNode(c, object)
	case *corev1.Pod:
		p.routePod(c, object)
	case *kwokv1alpha1.KWOKNodeClass:
		p.loops.supply.add(whole)
		return
	default:
		return
	}
	p.loops.disruption.addAfter(whole, 500*time.Millisecond)
}

func (p *process) routeClaim(c change, claim *karpv1.NodeClaim) {
	if before, _ := c.before.(*karpv1.NodeClaim); before == nil || c.after == nil || before.Status.ProviderID != claim.Status.ProviderID ||
		!slices.Contains(claim.Finalizers, karpv1.TerminationFinalizer) {
		p.loops.claim.add(claim.Name)
	}
	p.loops.activity.add(claim.Name)
	p.loops.claimEnd.add(claim.Name)
	if node := nodeWith(p.cache, claim.Status.ProviderID); node != nil {
		p.loops.nodeEnd.add(node.Name)
	}
	if c.after == nil && !lifecycle.ClaimConditions(claim).IsTrue(karpv1.ConditionInstanceTerminating) {
		p.loops.garbage.addAfter(whole, 2*time.Second)
	}
	if passes(c, nodepool.ClaimUpdateMatters) {
		p.recount(claim)
	}
}

func (p *process) routeNode(c change, node *corev1.Node) {
	p.loops.nodeEnd.add(node.Name)
	p.loops.supply.add(whole)
	if passes(c, nodepool.NodeUpdateMatters) {
		p.recount(node)
	}
	if claim := claimWith(p.cache, node.Spec.ProviderID); claim != nil {
		p.loops.claimEnd.add(claim.Name)
		if before, _ := c.before.(*corev1.Node); before == nil || c.after == nil || starting(before) || starting(node) ||
			!slices.EqualFunc(taint.OnNode(before), taint.OnNode(node), taint.Same) {
			p.loops.claim.add(claim.Name)
		}
	}
}

func (p *process) routePod(c change, pod *corev1.Pod) {
	node := named[*corev1.Node](p.cache, pod.Spec.NodeName)
	if node == nil {
		return
	}
	if claim := claimWith(p.cache, node.Spec.ProviderID); claim != nil {
		if passes(c, disruption.PodUpdateMatters) {
			p.loops.activity.add(claim.Name)
		}
		if node.DeletionTimestamp != nil {
			p.loops.claimEnd.add(claim.Name)
		}
		if ingest.DaemonNode(pod) != "" && taint.IsUnregistered(node.Spec.Taints) {
			p.loops.claim.add(claim.Name)
		}
	}
}

// passes is wake.OnUpdates for a change.
func passes[T client.Object](c change, matters func(before, after T) bool) bool {
	return c.before == nil || c.after == nil || matters(c.before.(T), c.after.(T))
}

func (p *process) recount(member client.Object) {
	if pool := member.GetLabels()[karpv1.LabelNodePool]; pool != "" {
		p.loops.pool.addAfter(pool, time.Second)
	}
}

func starting(node *corev1.Node) bool {
	return node.Labels[karpv1.LabelRegistered] != "true" || node.Labels[karpv1.LabelInitialized] != "true" || taint.IsUnregistered(node.Spec.Taints)
}
