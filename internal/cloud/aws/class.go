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
	// What a step leaves as it is must be what was last stored.
	if err := p.Reader.Get(ctx, request.NamespacedName, class); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	step := p.refreshClass
	if class.DeletionTimestamp != nil {
		step = p.finalizeClass
	}
	err := step(ctx, class)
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
	r := resolution{Provider: p, class: class, conditions: lifecycle.ConditionsOf(class, &class.Status.Conditions, lifecycle.ClassInputs(p.options.ReservedCapacity)...)}
	r.run(ctx)
	if !equality.Semantic.DeepEqual(stored.Status, class.Status) {
		if err := p.Client.Status().Patch(ctx, class, optimistic.Patch(stored)); err != nil {
			return err
		}
	}
	for step, lasts := range r.done {
		p.fresh.Set(step, nil, lasts)
	}
	return errors.Join(r.errs...)
}

func (p *Provider) finalizeClass(ctx context.Context, class *awsv1.EC2NodeClass) error {
	if !controllerutil.ContainsFinalizer(class, awsv1.TerminationFinalizer) {
		return nil
	}
	for _, reader := range []client.Reader{p.Client, p.Reader} {
		if users, err := p.claims(ctx, reader, ofClass(class)); err != nil {
			return err
		} else if len(users) > 0 {
			p.Recorder.Publish(class, event.Event{Reason: "WaitingOnNodeClaimTermination", Message: fmt.Sprintf("Waiting for %d NodeClaims to go, such as %s", len(users), users[0].Name)})
			return nil
		}
	}
	if !p.options.Inventory.Isolated {
		inUse, err := p.profilesInUse(ctx, class)
		if err == nil {
			err = p.profiles.Release(ctx, class, inUse.Has)
		}
		if err != nil {
			return err
		}
	}
	if err := p.templates.release(ctx, class); err != nil {
		return err
	}
	p.facts.forget(class)
	p.catalogs.mu.Lock()
	delete(p.catalogs.byClass, class.Name)
	p.catalogs.mu.Unlock()
	return p.edit(ctx, class, func() { controllerutil.RemoveFinalizer(class, awsv1.TerminationFinalizer) })
}

// edit stores what change does to an object, if anything. It fails with a conflict if another writer came between.
func (p *Provider) edit(ctx context.Context, object client.Object, change func()) error {
	stored := object.DeepCopyObject().(client.Object)
	if change(); equality.Semantic.DeepEqual(stored, object) {
		return nil
	}
	return p.Client.Patch(ctx, object, optimistic.Patch(stored))
}
