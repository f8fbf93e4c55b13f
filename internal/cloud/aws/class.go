package aws

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/optimistic"
)

const classRefresh = time.Minute

// ReconcileClass keeps an EC2NodeClass's status true, and cleans up after it.
func (p *Provider) ReconcileClass(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	class := &awsv1.EC2NodeClass{}
	// The cache is bypassed: a lookup that is not due keeps its part of the status, which must be the stored one.
	if err := p.Reader.Get(ctx, request.NamespacedName, class); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	var err error
	if class.DeletionTimestamp == nil {
		err = p.refreshClass(ctx, class)
	} else {
		err = p.finalizeClass(ctx, class)
	}
	switch {
	case apierrors.IsConflict(err):
		return reconcile.Result{RequeueAfter: time.Second}, nil
	case err != nil:
		return reconcile.Result{}, client.IgnoreNotFound(err)
	default:
		return reconcile.Result{RequeueAfter: classRefresh}, nil
	}
}

func (p *Provider) refreshClass(ctx context.Context, class *awsv1.EC2NodeClass) error {
	if err := p.edit(ctx, class, func() { controllerutil.AddFinalizer(class, awsv1.TerminationFinalizer) }); err != nil {
		return err
	}
	if err := p.stamp(ctx, class); err != nil {
		return err
	}
	stored := class.DeepCopy()
	conditions := lifecycle.ConditionsOf(class, &class.Status.Conditions, lifecycle.ClassInputs(p.options.ReservedCapacity)...)
	r := resolution{Provider: p, class: class, conditions: conditions}
	r.run(ctx)
	if !equality.Semantic.DeepEqual(stored.Status, class.Status) {
		if err := p.Client.Status().Patch(ctx, class, optimistic.Patch(stored)); err != nil {
			return err
		}
	}
	// Only what has been stored may be skipped next time.
	for step, lasts := range r.done {
		p.fresh.Set(step, nil, lasts)
	}
	return errors.Join(r.errs...)
}

func (p *Provider) finalizeClass(ctx context.Context, class *awsv1.EC2NodeClass) error {
	if !controllerutil.ContainsFinalizer(class, awsv1.TerminationFinalizer) {
		return nil
	}
	// The cache is enough to hold a class back, but only the API server can say that no claim is left.
	for _, reader := range []client.Reader{p.Client, p.Reader} {
		users, err := p.claims(ctx, reader, ofClass(class))
		if err != nil {
			return err
		}
		if len(users) > 0 {
			p.Recorder.Publish(class, event.Event{
				Reason:  "WaitingOnNodeClaimTermination",
				Message: fmt.Sprintf("Waiting for %d NodeClaims to go, such as %s", len(users), users[0].Name),
			})
			return nil
		}
	}
	if !p.options.Inventory.Isolated {
		inUse, err := p.profilesInUse(ctx, class)
		if err != nil {
			return err
		}
		if err := p.profiles.Release(ctx, class, inUse.Has); err != nil {
			return err
		}
	}
	if err := p.templates.release(ctx, class); err != nil {
		return err
	}
	p.facts.forget(class)
	p.catalogs.forget(class)
	return p.edit(ctx, class, func() { controllerutil.RemoveFinalizer(class, awsv1.TerminationFinalizer) })
}

// edit stores what change does to an object, if anything. It fails with a conflict if another writer came between.
func (p *Provider) edit(ctx context.Context, object client.Object, change func()) error {
	stored := object.DeepCopyObject().(client.Object)
	change()
	if equality.Semantic.DeepEqual(stored, object) {
		return nil
	}
	return p.Client.Patch(ctx, object, optimistic.Patch(stored))
}
