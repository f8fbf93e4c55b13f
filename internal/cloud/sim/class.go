package sim

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/lifecycle"
)

func ec2Kind() schema.GroupVersionKind { return awsv1.GroupVersion.WithKind(awsv1.KindEC2NodeClass) }

func kwokKind() schema.GroupVersionKind {
	return kwokv1alpha1.GroupVersion.WithKind(kwokv1alpha1.KindKWOKNodeClass)
}

// AllKinds returns the node class kinds that the simulated cloud can serve.
func AllKinds() []schema.GroupVersionKind { return []schema.GroupVersionKind{ec2Kind(), kwokKind()} }

// InstalledKinds returns those of AllKinds that the cluster has a CRD for. One that was set up for Karpenter has only one.
func InstalledKinds(mapper meta.RESTMapper) ([]schema.GroupVersionKind, error) {
	var kinds []schema.GroupVersionKind
	for _, kind := range AllKinds() {
		if _, err := mapper.RESTMapping(kind.GroupKind(), kind.Version); err == nil {
			kinds = append(kinds, kind)
		} else if !meta.IsNoMatchError(err) {
			return nil, fmt.Errorf("looking for the %s CRD: %w", kind.Kind, err)
		}
	}
	if len(kinds) == 0 {
		return nil, errors.New("the cluster has neither the EC2NodeClass nor the KWOKNodeClass CRD; install those in api/crds")
	}
	return kinds, nil
}

// readClass returns the class, or nil if it does not exist.
func readClass(ctx context.Context, reader client.Reader, ref karpv1.NodeClassReference) (client.Object, error) {
	var class client.Object
	switch ref.GroupKind() {
	case ec2Kind().GroupKind():
		class = &awsv1.EC2NodeClass{}
	case kwokKind().GroupKind():
		class = &kwokv1alpha1.KWOKNodeClass{}
	default:
		return nil, fmt.Errorf("%w: %s", catalog.ErrUnknownKind, ref.GroupKind())
	}
	if err := reader.Get(ctx, client.ObjectKey{Name: ref.Name}, class); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return class, nil
}

// launchableClass bypasses the cache and does not wait for Ready to be written:
// a refusal deletes the claim, which may have been applied along with its class.
func (p *Provider) launchableClass(ctx context.Context, ref karpv1.NodeClassReference) (client.Object, error) {
	class, err := readClass(ctx, p.Reader, ref)
	if err != nil {
		return nil, err
	}
	if class == nil || class.GetDeletionTimestamp() != nil {
		cause := cloud.ErrClassNotReady
		if ref.GroupKind() == kwokKind().GroupKind() {
			cause = cloud.ErrNoCapacity
		}
		return nil, fmt.Errorf("%w: %s %s does not exist or is being deleted", cause, ref.Kind, ref.Name)
	}
	if kwok, ok := class.(*kwokv1alpha1.KWOKNodeClass); ok && meta.IsStatusConditionFalse(kwok.Status.Conditions, karpv1.ConditionReady) {
		return nil, fmt.Errorf("%w: %s %s has Ready=False", cloud.ErrClassNotReady, ref.Kind, ref.Name)
	}
	return class, nil
}

// ReconcileClass marks an EC2NodeClass Ready: in this cloud every selector finds what it looks for.
func (p *Provider) ReconcileClass(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	class := &awsv1.EC2NodeClass{}
	if err := p.Client.Get(ctx, request.NamespacedName, class); err != nil || class.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	inputs := lifecycle.ClassInputs(true)
	stored, changed := class.DeepCopy(), false
	conditions := lifecycle.ConditionsOf(class, &class.Status.Conditions, inputs...)
	for _, input := range inputs {
		changed = conditions.Set(classCondition(class, input), p.Clock.Now()) || changed
	}
	if !changed {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(p.Client.Status().Patch(ctx, class, client.MergeFrom(stored)))
}

func classCondition(class *awsv1.EC2NodeClass, conditionType string) metav1.Condition {
	if conditionType == awsv1.ConditionValidationSucceeded {
		if reason, message := catalog.Objection(class); reason != "" {
			return lifecycle.False(conditionType, reason, message)
		}
	}
	return lifecycle.True(conditionType)
}
