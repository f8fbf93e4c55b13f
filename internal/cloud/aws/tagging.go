package aws

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
	"tenon.sh/tenon/internal/model"
)

const (
	tagClaimName = karpv1.Group + "/nodeclaim"
	tagRetry     = 5 * time.Second
)

func (p *Provider) needsTags(claim *karpv1.NodeClaim) bool {
	return cloud.Serves(p, claim.Spec.NodeClassRef) && claim.Status.NodeName != "" && claim.DeletionTimestamp == nil && claim.Annotations[awsv1.AnnotationTagged] != "true"
}

// ReconcileTags finishes a launch once its Node is there: the instance learns its names, and the Node its partition.
func (p *Provider) ReconcileTags(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	claim := &karpv1.NodeClaim{}
	if err := p.Client.Get(ctx, request.NamespacedName, claim); err != nil || !p.needsTags(claim) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	instance, err := p.instances.get(ctx, claim.Status.ProviderID)
	if err != nil || instance != nil && !p.instances.owns(instance) {
		return reconcile.Result{}, err
	}
	if instance == nil || p.awaitsPartition(ctx, claim) && partitionOf(instance) == "" {
		return reconcile.Result{RequeueAfter: tagRetry}, nil
	}
	// The stock policy allows no other keys after the launch.
	missing := map[string]string{"Name": claim.Status.NodeName, tagClaimName: claim.Name}
	present := awsapi.TagMap(instance.Tags)
	maps.DeleteFunc(missing, func(key, _ string) bool { return present[key] != "" })
	if len(missing) > 0 {
		if _, err := p.AWS.EC2.CreateTags(ctx, &ec2.CreateTagsInput{Resources: []string{*instance.InstanceId}, Tags: awsapi.Tags(missing)}); err != nil {
			return reconcile.Result{}, fmt.Errorf("tagging %s: %w", *instance.InstanceId, err)
		}
	}
	err = p.relabel(ctx, claim, func(meta *metav1.ObjectMeta) {
		if partition := partitionOf(instance); partition != "" {
			metav1.SetMetaDataLabel(meta, awsv1.LabelPartition, partition)
		}
	})
	if err == nil {
		err = p.edit(ctx, claim, func() {
			metav1.SetMetaDataAnnotation(&claim.ObjectMeta, awsv1.AnnotationTagged, "true")
			metav1.SetMetaDataAnnotation(&claim.ObjectMeta, awsv1.AnnotationClusterNameTagged, "true")
			delete(claim.Annotations, model.AnnotationLaunchAttempt)
		})
	}
	if apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: tagRetry}, nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(err)
}

func (p *Provider) awaitsPartition(ctx context.Context, claim *karpv1.NodeClaim) bool {
	class, err := readClass(ctx, p.Client, claim.Spec.NodeClassRef.Name)
	if err != nil {
		return false
	}
	known, err := p.factsOf(ctx, class)
	return err != nil || known.group.Partitions > 0 && known.group.ID == claim.Labels[awsv1.LabelPlacementGroupID]
}

// relabel changes a claim's Node first: after a crash it is the claim that shows what is left to do.
func (p *Provider) relabel(ctx context.Context, claim *karpv1.NodeClaim, change func(*metav1.ObjectMeta)) error {
	if claim.Status.NodeName != "" {
		node := &corev1.Node{}
		err := p.Client.Get(ctx, client.ObjectKey{Name: claim.Status.NodeName}, node)
		if err == nil {
			err = p.edit(ctx, node, func() { change(&node.ObjectMeta) })
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return p.edit(ctx, claim, func() { change(&claim.ObjectMeta) })
}
