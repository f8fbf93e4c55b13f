package aws

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/optimistic"
)

const (
	attemptVersion = 1
	// fleetTemplates is EC2's limit for one request.
	fleetTemplates = 50
	// tagClaimUID ties an instance to its claim from its first moment.
	tagClaimUID = "tenon.sh/nodeclaim-uid"
)

// An attempt is one CreateFleet request. It is stored on the claim before it is sent, so that after a crash or a
// time-out the very same request goes out under the same token, which EC2 answers with what it did the first time.
type attempt struct {
	Version int `json:"version"`
	Number  int `json:"number"`
	// Spent means that the request is known to have launched nothing. The fields after it are then empty.
	Spent bool      `json:"spent,omitempty"`
	At    time.Time `json:"at,omitzero"`
	// Labels are those that all its offerings share.
	Labels      map[string]string `json:"labels,omitempty"`
	Tags        map[string]string `json:"tags,omitempty"`
	Context     *string           `json:"context,omitempty"`
	Prioritized bool              `json:"prioritized,omitempty"`
	// Subnets are by zone.
	Subnets   map[string]string `json:"subnets,omitempty"`
	Templates []attemptTemplate `json:"templates,omitempty"`
}

type attemptTemplate struct {
	Name  string `json:"name"`
	Image string `json:"image"`
	// Prices are by type, then zone.
	Prices map[string]map[string]model.Price `json:"prices"`
}

// attemptOf returns a spent one, number 0, for a claim that has none.
func attemptOf(claim *karpv1.NodeClaim) (*attempt, error) {
	text, ok := claim.Annotations[model.AnnotationLaunchAttempt]
	if !ok {
		return &attempt{Spent: true}, nil
	}
	stored := &attempt{}
	if err := json.Unmarshal([]byte(text), stored); err != nil || stored.Version != attemptVersion {
		return nil, fmt.Errorf("the annotation %s cannot be read, so an instance may exist already; delete the claim", model.AnnotationLaunchAttempt)
	}
	return stored, nil
}

// store fails with a conflict if the claim has changed since it was read.
func (p *Provider) store(ctx context.Context, claim *karpv1.NodeClaim, a *attempt, annotations map[string]string) error {
	a.Version = attemptVersion
	text, err := json.Marshal(a)
	if err != nil {
		return err
	}
	edited := claim.DeepCopy()
	metav1.SetMetaDataAnnotation(&edited.ObjectMeta, model.AnnotationLaunchAttempt, string(text))
	maps.Copy(edited.Annotations, annotations)
	if err := p.Client.Patch(ctx, edited, optimistic.Patch(claim)); err != nil {
		return fmt.Errorf("recording the launch on NodeClaim %s: %w", claim.Name, err)
	}
	claim.ObjectMeta = edited.ObjectMeta
	return nil
}

// prepare makes the launch templates for a shortlist, and returns the request that uses them.
func (p *Provider) prepare(ctx context.Context, b blueprint, choices []model.Choice) (*attempt, error) {
	a := p.newAttempt(b, choices[0].Offering)
	var builds []build // builds[i] is what a.Templates[i] was made for.
	for _, choice := range choices {
		if a.Subnets[choice.Offering.Zone] == "" {
			continue
		}
		variant := b.buildFor(choice.Type)
		if !slices.Contains(builds, variant) {
			if len(builds) == fleetTemplates {
				continue
			}
			name, err := p.ensureTemplate(ctx, b, choice, variant)
			if err != nil {
				return nil, err
			}
			builds = append(builds, variant)
			a.Templates = append(a.Templates, attemptTemplate{name, variant.image, map[string]map[string]model.Price{}})
		}
		a.Templates[slices.Index(builds, variant)].offer(choice)
		// EC2's lowest price knows nothing of a Savings Plan.
		if choice.Offering.CapacityType == karpv1.CapacityTypeOnDemand && p.inventory.Stock().IsDiscounted(choice.Type) {
			a.Prioritized = true
		}
	}
	if len(a.Templates) == 0 {
		return nil, fmt.Errorf("%w: the subnets are full, and %w", cloud.ErrNoCapacity, cloud.ErrShownInCatalog)
	}
	return a, nil
}

// newAttempt returns one with no templates yet. A shortlist's offerings differ only by zone, so any of them will do.
func (p *Provider) newAttempt(b blueprint, offering *model.Offering) *attempt {
	now := p.Clock.Now()
	isFull := func(subnet string) bool { return p.shortages.has(fullSubnet(subnet), now) }
	a := &attempt{
		At:          now.UTC(),
		Labels:      maps.Clone(offering.Labels),
		Tags:        p.tagsFor(b),
		Prioritized: b.claim.Annotations[karpv1.AnnotationPriceOverlayApplied] != "",
		Subnets:     p.subnets.roomiest(b.class.Status.Subnets, isFull),
	}
	delete(a.Labels, corev1.LabelTopologyZone)
	delete(a.Labels, awsv1.LabelZoneID)
	maps.Copy(a.Labels, b.chosen)
	if b.claim.Annotations[karpv1.AnnotationMinValuesRelaxed] != "true" {
		a.Context = b.class.Spec.Context
	}
	return a
}

func (t *attemptTemplate) offer(choice model.Choice) {
	if t.Prices[choice.Type.Name] == nil {
		t.Prices[choice.Type.Name] = map[string]model.Price{}
	}
	t.Prices[choice.Type.Name][choice.Offering.Zone] = choice.Offering.Price
}

func (p *Provider) ensureTemplate(ctx context.Context, b blueprint, choice model.Choice, variant build) (string, error) {
	data, err := p.templateFor(b, choice, variant)
	if err != nil {
		return "", err
	}
	return p.templates.ensure(ctx, data, p.tagsFor(b))
}

func (a *attempt) templateNames() (names []string) {
	for _, template := range a.Templates {
		names = append(names, template.Name)
	}
	return names
}

// zoneOf returns the zone that an override of the request was for.
func (a *attempt) zoneOf(override *ec2types.FleetLaunchTemplateOverrides) string {
	for zone, subnet := range a.Subnets {
		if subnet == aws.ToString(override.SubnetId) {
			return zone
		}
	}
	return aws.ToString(override.AvailabilityZone)
}
