package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/kubelet"
)

const bootWorkers = 16

// ReconcileNode creates the named Node once its instance has booted. If the
// instance is gone it deletes the Node, as a cloud's controller manager would.
func (p *Provider) ReconcileNode(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	m, err := p.load(ctx, serialIn(request.Name))
	if errors.Is(err, cloud.ErrNotFound) {
		return reconcile.Result{}, p.deleteNode(ctx, request.Name)
	}
	if err != nil || m.JoinAt.IsZero() {
		return reconcile.Result{}, err
	}
	if left := m.JoinAt.Sub(p.Clock.Now()); left > 0 {
		return reconcile.Result{RequeueAfter: left}, nil
	}
	node := m.Node.DeepCopy()
	kubelet.MarkStarting(node, p.Clock.Now())
	if err := p.Client.Create(ctx, node); client.IgnoreAlreadyExists(err) != nil {
		return reconcile.Result{}, fmt.Errorf("creating node %s: %w", m.Node.Name, err)
	}
	// A kubelet registers once: a Node that is deleted stays deleted.
	m.JoinAt = time.Time{}
	return reconcile.Result{}, client.IgnoreNotFound(p.update(ctx, m))
}

func (p *Provider) deleteNode(ctx context.Context, name string) error {
	node := &corev1.Node{}
	if err := p.Client.Get(ctx, client.ObjectKey{Name: name}, node); err != nil || !isOwn(node) || node.DeletionTimestamp != nil {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(p.Client.Delete(ctx, node, client.Preconditions{UID: &node.UID}))
}

func isOwn(node *corev1.Node) bool {
	name, simulated := nodeNameIn(node.Spec.ProviderID)
	return simulated && name == node.Name && metav1.HasAnnotation(node.ObjectMeta, annotationInstance)
}

// SetupWithManager runs the controllers that boot instances and mark EC2NodeClasses Ready.
// The manager's cache should confine ConfigMaps to Namespace.
func (p *Provider) SetupWithManager(_ context.Context, mgr manager.Manager) error {
	ownNodesAppearing := predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool { return isOwn(e.Object.(*corev1.Node)) },
		UpdateFunc: func(event.UpdateEvent) bool { return false },
		DeleteFunc: func(event.DeleteEvent) bool { return false },
	}
	err := builder.ControllerManagedBy(mgr).
		Named("sim.node").
		For(&corev1.Node{}, builder.WithPredicates(ownNodesAppearing)).
		Watches(&corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(nodeOfRecord), builder.OnlyMetadata).
		WithOptions(controller.Options{MaxConcurrentReconciles: bootWorkers}).
		Complete(reconcile.Func(p.ReconcileNode))
	if err != nil || !slices.Contains(p.Kinds, ec2Kind()) {
		return err
	}
	return builder.ControllerManagedBy(mgr).Named("sim.nodeclass").For(&awsv1.EC2NodeClass{}).Complete(reconcile.Func(p.ReconcileClass))
}

func nodeOfRecord(_ context.Context, record client.Object) []reconcile.Request {
	if name := record.GetLabels()[labelNode]; name != "" {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: name}}}
	}
	return nil
}
