// Package leave takes Tenon's own taints and records off a cluster, for another autoscaler to take over.
package leave

import (
	"context"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/optimistic"
)

// Change is what was taken off one object.
type Change struct {
	Kind    string   `json:"kind"`
	Name    string   `json:"name"`
	Cleared []string `json:"cleared"`
}

// Run clears every object that it can, and may be repeated. Nodes come before claims, whose records say which disrupted taints are Tenon's.
func Run(ctx context.Context, c client.Client) ([]Change, error) {
	var claims karpv1.NodeClaimList
	if err := c.List(ctx, &claims); err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("listing NodeClaims: %w", err)
	}
	changes, rules := []Change{}, newRules(claims.Items)
	clearAll := func(list client.ObjectList) error {
		if err := c.List(ctx, list); meta.IsNoMatchError(err) {
			return nil
		} else if err != nil {
			return err
		}
		var errs []error
		_ = meta.EachListItem(list, func(item runtime.Object) error { // It fails only if this function does.
			change, err := clearObject(ctx, c, item.(client.Object), rules)
			if err != nil {
				errs = append(errs, err)
			} else if len(change.Cleared) > 0 {
				changes = append(changes, change)
			}
			return nil
		})
		return errors.Join(errs...)
	}
	podsErr, nodesErr := clearAll(&corev1.PodList{}), clearAll(&corev1.NodeList{})
	if nodesErr == nil {
		nodesErr = clearAll(&karpv1.NodeClaimList{})
	}
	err := errors.Join(podsErr, nodesErr,
		clearAll(&karpv1.NodePoolList{}), clearAll(&awsv1.EC2NodeClassList{}), clearAll(&kwokv1alpha1.KWOKNodeClassList{}), clearAll(&appsv1.DaemonSetList{}))
	return changes, err
}

func clearObject(ctx context.Context, c client.Client, object client.Object, rules rules) (Change, error) {
	kind, err := c.GroupVersionKindFor(object)
	if err != nil {
		return Change{}, err
	}
	key := client.ObjectKeyFromObject(object)
	change := Change{Kind: kind.Kind, Name: strings.TrimPrefix(key.String(), "/")}
	// The conditions go first, since only the record on a claim shows that they are Tenon's.
	for _, step := range []struct {
		edit  func(client.Object) []string
		write func(client.Object, client.Patch) error
	}{
		{rules.conditions, func(o client.Object, p client.Patch) error { return c.Status().Patch(ctx, o, p) }},
		{rules.marks, func(o client.Object, p client.Patch) error { return c.Patch(ctx, o, p) }},
	} {
		var cleared []string
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			edited := object.DeepCopyObject().(client.Object)
			if cleared = step.edit(edited); len(cleared) == 0 {
				return nil
			}
			err := step.write(edited, optimistic.Patch(object))
			if err != nil {
				// The next try starts from the object as it is now.
				fresh, _ := c.Scheme().New(kind) // The scheme has just named the kind.
				edited = fresh.(client.Object)
				if err := c.Get(ctx, key, edited); err != nil {
					return err
				}
			}
			object = edited
			return err
		})
		if err != nil {
			return Change{}, client.IgnoreNotFound(fmt.Errorf("clearing %s %s: %w", change.Kind, change.Name, err))
		}
		change.Cleared = append(change.Cleared, cleared...)
	}
	return change, nil
}
