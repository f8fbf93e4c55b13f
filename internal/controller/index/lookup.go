package index

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// PodsOn returns the pods that are bound to a node. From a cache they are not copied, and must not be changed.
func PodsOn(ctx context.Context, reader client.Reader, node string) ([]corev1.Pod, error) {
	var pods corev1.PodList
	if err := reader.List(ctx, &pods, client.MatchingFields{PodNodeName: node}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing the pods of node %s: %w", node, err)
	}
	return pods.Items, nil
}

// NodesWith returns the cached Nodes of an instance.
func NodesWith(ctx context.Context, cache client.Reader, providerID string, options ...client.ListOption) ([]*corev1.Node, error) {
	var list corev1.NodeList
	if err := cache.List(ctx, &list, append(options, client.MatchingFields{NodeProviderID: providerID})...); err != nil {
		return nil, fmt.Errorf("finding the Node of instance %s: %w", providerID, err)
	}
	nodes := make([]*corev1.Node, len(list.Items))
	for i := range list.Items {
		nodes[i] = &list.Items[i]
	}
	return nodes, nil
}

// ClaimsWith returns the cached claims of an instance. There is more than one only by somebody's mistake.
func ClaimsWith(ctx context.Context, cache client.Reader, providerID string, options ...client.ListOption) ([]karpv1.NodeClaim, error) {
	var list karpv1.NodeClaimList
	if err := cache.List(ctx, &list, append(options, client.MatchingFields{ClaimProviderID: providerID})...); err != nil {
		return nil, fmt.Errorf("finding the NodeClaim of instance %s: %w", providerID, err)
	}
	return list.Items, nil
}

// SoleClaimWith returns nil unless an instance has exactly one claim. It is for those who would remove a node unasked.
func SoleClaimWith(ctx context.Context, cache client.Reader, providerID string) (*karpv1.NodeClaim, error) {
	claims, err := ClaimsWith(ctx, cache, providerID)
	if len(claims) != 1 {
		return nil, err
	}
	return &claims[0], nil
}

// ClaimWith returns any cached claim of an instance, or nil if there is none.
func ClaimWith(ctx context.Context, cache client.Reader, providerID string, options ...client.ListOption) (*karpv1.NodeClaim, error) {
	claims, err := ClaimsWith(ctx, cache, providerID, options...)
	if len(claims) == 0 {
		return nil, err
	}
	return &claims[0], nil
}

// PoolOf returns a claim's pool, or nil if it has none.
func PoolOf(ctx context.Context, reader client.Reader, claim *karpv1.NodeClaim) (*karpv1.NodePool, error) {
	name := claim.Labels[karpv1.LabelNodePool]
	if name == "" {
		return nil, nil
	}
	pool := &karpv1.NodePool{}
	switch err := reader.Get(ctx, client.ObjectKey{Name: name}, pool); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading NodePool %s: %w", name, err)
	default:
		return pool, nil
	}
}
