package aws

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	watchevent "sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// pricePatience is how long the start waits for prices. To plan with the built-in ones for a moment could move pods for nothing.
const pricePatience = time.Minute

// FollowPrices keeps the types and prices fresh until ctx ends. It returns once it has the first, or has waited long enough.
func (p *Provider) FollowPrices(ctx context.Context) {
	priced := make(chan struct{})
	go p.inventory.Run(ctx, p.Log, func() { close(priced) })
	select {
	case <-priced:
	case <-p.Clock.After(pricePatience):
		p.Log.Warn("starting with the built-in prices, as AWS has not sent its own yet; without a route to the price list, pass --isolated-vpc")
	}
}

// SetupWithManager runs the provider's controllers and chores, and follows prices.
func (p *Provider) SetupWithManager(ctx context.Context, mgr manager.Manager) error {
	p.FollowPrices(ctx)
	return errors.Join(p.addControllers(mgr), p.addChores(mgr))
}

func (p *Provider) addControllers(mgr manager.Manager) error {
	options := func(workers int) controller.Options {
		retries := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](time.Second, classRefresh)
		return controller.Options{MaxConcurrentReconciles: workers, RateLimiter: retries}
	}
	// The last claim to go lets a deleted class follow.
	onRemoval := handler.Funcs{DeleteFunc: func(ctx context.Context, e watchevent.DeleteEvent, q workqueue.TypedRateLimitingInterface[reconcile.Request]) {
		class, err := readClass(ctx, p.Client, e.Object.(*karpv1.NodeClaim).Spec.NodeClassRef.Name)
		if err == nil && class.DeletionTimestamp != nil {
			q.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(class)})
		}
	}}
	untagged := predicate.NewPredicateFuncs(func(claim client.Object) bool { return p.needsTags(claim.(*karpv1.NodeClaim)) })
	edited := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})
	return errors.Join(
		builder.ControllerManagedBy(mgr).Named("nodeclass").WithOptions(options(4)).
			For(&awsv1.EC2NodeClass{}, builder.WithPredicates(edited)).
			Watches(&karpv1.NodeClaim{}, onRemoval).Complete(reconcile.Func(p.ReconcileClass)),
		builder.ControllerManagedBy(mgr).Named("nodeclaim.tagging").WithOptions(options(8)).
			For(&karpv1.NodeClaim{}, builder.WithPredicates(untagged)).Complete(reconcile.Func(p.ReconcileTags)),
	)
}

func (p *Provider) addChores(mgr manager.Manager) error {
	var errs []error
	for _, chore := range []struct {
		on       bool
		interval time.Duration
		do       func(context.Context) error
	}{
		{true, 5 * time.Minute, p.RefreshCluster},
		{true, time.Minute, p.SweepTemplates},
		{!p.options.Inventory.Isolated, 30 * time.Minute, p.SweepProfiles},
		{p.options.ReservedCapacity, 30 * time.Second, p.FollowReservations},
		{p.options.ZonalShift, 30 * time.Second, p.FollowZonalShifts},
	} {
		if chore.on {
			errs = append(errs, mgr.Add(p.every(chore.interval, chore.do)))
		}
	}
	return errors.Join(errs...)
}

func (p *Provider) every(interval time.Duration, do func(context.Context) error) manager.RunnableFunc {
	return func(ctx context.Context) error {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			if err := do(ctx); err != nil && ctx.Err() == nil {
				p.Log.Warn("a chore failed, and will be tried again", "error", err)
			}
		}, interval)
		return nil
	}
}
