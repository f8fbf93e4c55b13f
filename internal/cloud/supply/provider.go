// Package supply corrects a cloud's catalog by experience: offerings that were
// just sold out, and instance types whose nodes turned out smaller than predicted.
package supply

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/model"
)

// Provider is a cloud whose Catalog and Launch heed what earlier launches showed. It is safe for concurrent use.
type Provider struct {
	cloud.Provider

	client client.Client
	clock  clock.Clock
	log    *slog.Logger

	blocks    blocks
	sightings sightings
	// refused holds the UIDs of the claims whose pods would now be planned otherwise.
	refused *cache.Expiring
}

// NewProvider wraps a cloud. Notice must be told of the cluster's watch events.
func NewProvider(inner cloud.Provider, cached client.Client, clock clock.Clock, log *slog.Logger) *Provider {
	return &Provider{Provider: inner, client: cached, clock: clock, log: log, refused: cache.NewExpiringWithClock(clock)}
}

// Notice takes in a watch event, and reports whether it frees pods that should be planned again at once. Called
// before planning sees the same event, it puts a node's lesson in force by the time that the node proves too small.
func (p *Provider) Notice(object client.Object, gone bool) (urgent bool) {
	switch object := object.(type) {
	case *corev1.Node:
		p.sightings.notice(object, gone)
	case *karpv1.NodeClaim:
		if _, refused := p.refused.Get(object.UID); refused && (gone || object.DeletionTimestamp != nil) {
			p.refused.Delete(object.UID)
			return true
		}
		return !gone && object.DeletionTimestamp != nil && object.Annotations[model.AnnotationInterrupted] != ""
	}
	return false
}

// Catalog implements cloud.Provider.
func (p *Provider) Catalog(ctx context.Context, ref karpv1.NodeClassReference) ([]*model.InstanceType, error) {
	known, err := p.knowledgeOf(ctx, ref)
	if err != nil {
		return nil, err
	}
	return p.blocks.mark(known.corrected, known.spec, p.clock.Now()), nil
}

// Drift implements cloud.Drifter.
func (p *Provider) Drift(ctx context.Context, claim *karpv1.NodeClaim) (string, error) {
	return cloud.Drift(ctx, p.Provider, claim)
}

// Find implements cloud.Finder.
func (p *Provider) Find(ctx context.Context, claim *karpv1.NodeClaim) (*cloud.Instance, error) {
	return cloud.Find(ctx, p.Provider, claim)
}

// knowledge is a class's types, in the same order, before and after correction.
type knowledge struct {
	spec                 string
	predicted, corrected []*model.InstanceType
}

func (p *Provider) knowledgeOf(ctx context.Context, ref karpv1.NodeClassReference) (knowledge, error) {
	class, err := p.readClass(ctx, ref)
	if err != nil {
		return knowledge{}, err
	}
	predicted, err := p.Provider.Catalog(ctx, ref)
	if err != nil {
		return knowledge{}, err
	}
	seen := class.stored.with(p.sightings.of(class.spec), p.clock.Now()).withoutOdd(predicted, p.clock.Now())
	return knowledge{class.spec, predicted, seen.correct(predicted)}, nil
}

// Launch implements cloud.Provider. It asks the cloud even for a claim that no type can hold, which may have an instance already.
func (p *Provider) Launch(ctx context.Context, claim *karpv1.NodeClaim) (*cloud.Instance, error) {
	known, err := p.knowledgeOf(ctx, claim.Spec.NodeClassRef)
	if errors.Is(err, cloud.ErrClassNotReady) { // The cache may be behind: the cloud has the last word.
		return p.Provider.Launch(ctx, claim)
	}
	if err != nil {
		return nil, err
	}
	order := model.Order{
		Requirements: model.RequirementsOf(claim.Spec.Requirements),
		Labels:       claim.Labels,
		Requests:     model.ResourcesOf(claim.Spec.Resources.Requests),
	}
	tooSmall := known.tooSmall(order)
	asked := *claim
	if len(tooSmall) > 0 {
		asked.Spec.Requirements = append(slices.Clone(claim.Spec.Requirements),
			karpv1.Requirement{Key: corev1.LabelInstanceTypeStable, Operator: corev1.NodeSelectorOpNotIn, Values: tooSmall})
	}

	instance, err := p.Provider.Launch(ctx, &asked)
	claim.ObjectMeta = asked.ObjectMeta
	if errors.Is(err, cloud.ErrNoCapacity) {
		allowed := order.Choices(known.corrected)
		leftOut := errors.Is(err, cloud.ErrShownInCatalog)
		if !leftOut {
			leftOut = p.blockAfter(err, claim, known.spec, allowed)
		}
		// Unless the catalog has changed, a plan made at once would only be the same claim again.
		if leftOut || len(tooSmall) > 0 {
			p.refused.Set(claim.UID, nil, time.Minute)
		}
		if len(allowed) == 0 && len(tooSmall) > 0 {
			err = fmt.Errorf("%w; nodes of its class have less allocatable than predicted", err)
		}
	}
	if err != nil {
		return nil, err
	}
	if instance.Shortage != nil {
		p.block(claim, anyClass, instance.Shortage.Offerings)
	}
	return known.describe(*instance), nil
}

// blockAfter blocks what a failed launch showed to be sold out, and reports whether there was any.
func (p *Provider) blockAfter(err error, claim *karpv1.NodeClaim, spec string, allowed []model.Choice) bool {
	if shortage, ok := errors.AsType[*cloud.CapacityError](err); ok && len(shortage.Offerings) > 0 {
		return p.block(claim, anyClass, shortage.Offerings)
	}
	if claim.Labels[karpv1.LabelNodePool] == "" { // It may allow every type, and nothing will make it again.
		return false
	}
	offerings := make([]cloud.OfferingID, len(allowed))
	for i, choice := range allowed {
		offerings[i] = cloud.IDOf(choice)
	}
	return p.block(claim, spec, offerings)
}

func (p *Provider) block(claim *karpv1.NodeClaim, spec string, offerings []cloud.OfferingID) bool {
	if len(offerings) == 0 {
		return false
	}
	p.blocks.add(spec, offerings, p.clock.Now())
	p.log.Info("leaving offerings out of plans", "nodeclaim", claim.Name, "for", BlockDuration.String(),
		"cause", (&cloud.CapacityError{Offerings: offerings}).Error())
	return true
}

// tooSmall names the types that the cloud would wrongly take to hold the order.
func (k knowledge) tooSmall(order model.Order) []string {
	var names []string
	for i, t := range k.corrected {
		if t != k.predicted[i] && !t.Allocatable.Covers(order.Requests) && len(order.Choices(k.predicted[i:i+1])) > 0 {
			names = append(names, t.Name)
		}
	}
	return names
}

// describe corrects an instance's estimate, and labels it with the spec that it was launched from.
func (k knowledge) describe(instance cloud.Instance) *cloud.Instance {
	labels := map[string]string{LabelClassSpec: k.spec}
	maps.Copy(labels, instance.Labels)
	instance.Labels = labels
	for i, t := range k.corrected {
		if t != k.predicted[i] && t.Name == labels[corev1.LabelInstanceTypeStable] {
			instance.Allocatable = t.Allocatable
		}
	}
	return &instance
}
