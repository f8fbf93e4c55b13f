package sim

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/model"
)

// isInherited reports whether a Node is its own instance, as those of
// Karpenter's KWOK controller are. Honouring them lets Tenon take over its cluster.
func isInherited(node *corev1.Node) bool {
	return node.Spec.ProviderID == schemeKWOK+node.Name && !metav1.HasAnnotation(node.ObjectMeta, annotationInstance)
}

func inheritedInstance(node *corev1.Node) *cloud.Instance {
	instance := &cloud.Instance{
		ProviderID:  node.Spec.ProviderID,
		LaunchedAt:  node.CreationTimestamp.Time,
		Labels:      node.Labels,
		Capacity:    model.ResourcesOf(node.Status.Capacity),
		Allocatable: model.ResourcesOf(node.Status.Allocatable),
	}
	for _, owner := range node.OwnerReferences {
		if owner.Kind == karpv1.KindNodeClaim {
			instance.ClaimUID = owner.UID
		}
	}
	return instance
}

func (p *Provider) findInherited(ctx context.Context, providerID string) (*corev1.Node, error) {
	name, isKWOK := strings.CutPrefix(providerID, schemeKWOK)
	if !isKWOK || name == "" || strings.ContainsAny(name, "/%") {
		return nil, cloud.ErrNotFound
	}
	node := &corev1.Node{}
	err := p.Reader.Get(ctx, client.ObjectKey{Name: name}, node)
	if apierrors.IsNotFound(err) || err == nil && !isInherited(node) {
		return nil, cloud.ErrNotFound
	}
	return node, err
}

// listInherited asks for the class label, since KWOK Nodes without it are somebody else's and must not be collected.
func (p *Provider) listInherited(ctx context.Context) ([]*cloud.Instance, error) {
	var nodes corev1.NodeList
	if err := p.Reader.List(ctx, &nodes, client.HasLabels{kwokv1alpha1.LabelNodeClass}); err != nil {
		return nil, fmt.Errorf("listing KWOK nodes: %w", err)
	}
	var instances []*cloud.Instance
	for i := range nodes.Items {
		if isInherited(&nodes.Items[i]) {
			instances = append(instances, inheritedInstance(&nodes.Items[i]))
		}
	}
	return instances, nil
}

// endInherited marks the Node as one whose record is gone, because its
// finalizer keeps it until the instance has ended.
func (p *Provider) endInherited(ctx context.Context, providerID string) error {
	node, err := p.findInherited(ctx, providerID)
	if err != nil {
		return err
	}
	stored := node.DeepCopy()
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, annotationInstance, "ended")
	if err := p.Client.Patch(ctx, node, client.MergeFrom(stored)); err != nil {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(p.Client.Delete(ctx, node, client.Preconditions{UID: &node.UID}))
}
