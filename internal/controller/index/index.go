// Package index owns the cache's indexes, and the look-ups from one object to another that controllers share.
package index

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
)

// Fields for client.MatchingFields. The API server itself answers PodNodeName too.
const (
	PodNodeName     = "spec.nodeName"
	DaemonPodNode   = "daemonset.nodeName"
	PodSurged       = "metadata.surged"
	NodeProviderID  = "spec.providerID"
	ClaimProviderID = "status.providerID"
	ClaimPool       = "metadata.labels.nodepool"
)

// Index is one index over one kind of object.
type Index struct {
	Object  client.Object
	Field   string
	Extract client.IndexerFunc
}

// All returns every index.
func All() []Index {
	return []Index{
		by(&corev1.Pod{}, PodNodeName, func(p *corev1.Pod) string { return p.Spec.NodeName }),
		by(&corev1.Pod{}, DaemonPodNode, ingest.DaemonNode),
		by(&corev1.Pod{}, PodSurged, func(p *corev1.Pod) string {
			if p.Annotations[model.AnnotationSurged] == "" {
				return ""
			}
			return "true"
		}),
		by(&corev1.Node{}, NodeProviderID, func(n *corev1.Node) string { return n.Spec.ProviderID }),
		by(&karpv1.NodeClaim{}, ClaimProviderID, func(c *karpv1.NodeClaim) string { return c.Status.ProviderID }),
		by(&karpv1.NodeClaim{}, ClaimPool, func(c *karpv1.NodeClaim) string { return c.Labels[karpv1.LabelNodePool] }),
	}
}

// Register adds every index to a cache.
func Register(ctx context.Context, indexer client.FieldIndexer) error {
	for _, index := range All() {
		if err := indexer.IndexField(ctx, index.Object, index.Field, index.Extract); err != nil {
			return fmt.Errorf("indexing %T by %s: %w", index.Object, index.Field, err)
		}
	}
	return nil
}

// by leaves out empty values, so that a missing ID never pairs two objects.
func by[T client.Object](object T, field string, value func(T) string) Index {
	return Index{Object: object, Field: field, Extract: func(o client.Object) []string {
		if typed, ok := o.(T); ok && value(typed) != "" {
			return []string{value(typed)}
		}
		return nil
	}}
}
