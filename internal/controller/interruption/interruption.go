// Package interruption removes the nodes whose instances EC2 is about to take away, or finds to be broken.
package interruption

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud/aws"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
	"tenon.sh/tenon/internal/controller/repair"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/model"
)

// Watcher reads the interruption queue and the instances' status checks.
type Watcher struct {
	Client   client.Client
	AWS      *awsapi.Clients
	Clock    clock.Clock
	Recorder *event.Recorder
	Log      *slog.Logger
	// Queue is the name of an SQS queue, or empty.
	Queue string
	// Interrupted is told of a claim whose capacity is being taken back, before a replacement is planned.
	Interrupted func(*karpv1.NodeClaim)
}

// SetupWithManager runs the watcher under mgr.
func (w *Watcher) SetupWithManager(_ context.Context, mgr manager.Manager) error {
	return errors.Join(mgr.Add(manager.RunnableFunc(w.FollowQueue)), mgr.Add(manager.RunnableFunc(w.followStatus)))
}

// claimsByInstance returns claims that must be copied before they are changed.
func (w *Watcher) claimsByInstance(ctx context.Context) (map[string]*karpv1.NodeClaim, error) {
	var claims karpv1.NodeClaimList
	if err := w.Client.List(ctx, &claims, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing NodeClaims: %w", err)
	}
	byInstance := map[string]*karpv1.NodeClaim{}
	for i := range claims.Items {
		if id := aws.InstanceID(claims.Items[i].Status.ProviderID); id != "" {
			byInstance[id] = &claims.Items[i]
		}
	}
	return byInstance, nil
}

// heed passes over notices of other clusters' instances.
func (w *Watcher) heed(ctx context.Context, notices []notice, claims map[string]*karpv1.NodeClaim) error {
	var errs []error
	for _, n := range notices {
		if claim := claims[n.instance]; claim != nil {
			errs = append(errs, client.IgnoreNotFound(w.respond(ctx, n, claim.DeepCopy())))
		}
	}
	return errors.Join(errs...)
}

func (w *Watcher) respond(ctx context.Context, n notice, claim *karpv1.NodeClaim) error {
	// Every instance that Tenon ends is reported too.
	if n.kind == "instance_terminated" && claim.DeletionTimestamp != nil {
		return nil
	}
	w.tell(ctx, claim, event.Event{Warning: n.response != tellOnly, Reason: n.reason, Message: n.message})
	if n.response == tellOnly {
		return nil
	}
	if n.spent {
		w.Interrupted(claim)
	}
	if n.response != retire && claim.Annotations[model.AnnotationInterrupted] == "" {
		before := claim.DeepCopy()
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, model.AnnotationInterrupted, n.kind)
		if err := w.Client.Patch(ctx, claim, client.MergeFrom(before)); err != nil {
			return err
		}
	}
	if claim.DeletionTimestamp == nil {
		if err := w.Client.Delete(ctx, claim, client.Preconditions{UID: &claim.UID}); err != nil {
			return err
		}
		w.Log.Info("removing an interrupted node", "nodeclaim", claim.Name, "node", claim.Status.NodeName, "kind", n.kind)
		w.tell(ctx, claim, event.Event{Warning: true, Reason: "TerminatingOnInterruption", Message: "The node is drained and removed"})
	}
	if n.response == force {
		return repair.Force(ctx, w.Client, claim, w.Clock.Now())
	}
	return nil
}

func (w *Watcher) tell(ctx context.Context, claim *karpv1.NodeClaim, e event.Event) {
	w.Recorder.Publish(claim, e)
	node := &corev1.Node{}
	if err := w.Client.Get(ctx, client.ObjectKey{Name: claim.Status.NodeName}, node); err == nil {
		w.Recorder.Publish(node, e)
	}
}
