package aws

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// profileGrace keeps a new profile that no class's status names yet.
const profileGrace = time.Hour

// SweepTemplates deletes the launch templates that have not been used for a while.
func (p *Provider) SweepTemplates(ctx context.Context) error { return p.templates.sweep(ctx) }

// SweepProfiles deletes the instance profiles that no class or claim uses.
func (p *Provider) SweepProfiles(ctx context.Context) error {
	inUse, err := p.profilesInUse(ctx, nil)
	if err != nil {
		return err
	}
	return p.profiles.Sweep(ctx, p.Clock.Now().Add(-profileGrace), inUse.Has)
}

// profilesInUse passes over a class that is leaving, which may be nil.
// To delete a profile in use would cut its nodes off, so it reads afresh.
func (p *Provider) profilesInUse(ctx context.Context, leaving *awsv1.EC2NodeClass) (sets.Set[string], error) {
	var classes awsv1.EC2NodeClassList
	if err := p.Reader.List(ctx, &classes); err != nil {
		return nil, fmt.Errorf("listing EC2NodeClasses: %w", err)
	}
	claims, err := p.claims(ctx, p.Reader, func(*karpv1.NodeClaim) bool { return true })
	names := sets.New[string]()
	for _, class := range classes.Items {
		if leaving == nil || class.UID != leaving.UID {
			names.Insert(class.Status.InstanceProfile, class.Spec.InstanceProfile)
		}
	}
	for _, claim := range claims {
		names.Insert(claim.Annotations[awsv1.AnnotationInstanceProfile])
	}
	return names, err
}
