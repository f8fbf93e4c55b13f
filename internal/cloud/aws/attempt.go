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
	"tenon.sh/tenon/internal/cloud/aws/resolve"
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
	now := p.Clock.Now()
	a := &attempt{At: now.UTC(), Labels: maps.Clone(choices[0].Offering.Labels), Tags: p.tagsFor(b), Prioritized: b.claim.Annotations[karpv1.AnnotationPriceOverlayApplied] != ""}
	delete(a.Labels, corev1.LabelTopologyZone)
	delete(a.Labels, awsv1.LabelZoneID)
	maps.Copy(a.Labels, b.chosen)
	if b.claim.Annotations[karpv1.AnnotationMinValuesRelaxed] != "true" {
		a.Context = b.class.Spec.Context
	}
	a.Subnets = p.subnets.roomiest(b.class.Status.Subnets, func(id string) bool { return p.shortages.has(fullSubnet(id), now) })

	var builds []build
	for _, choice := range choices {
		variant := build{image: resolve.ImageFor(b.class.Status.AMIs, choice.Type.Labels), maxPods: choice.Type.Capacity[corev1.ResourcePods], efas: efasFor(b, choice.Type)}
		i := slices.Index(builds, variant)
		if a.Subnets[choice.Offering.Zone] == "" || i < 0 && len(builds) == fleetTemplates {
			continue
		}
		if i < 0 {
			name, err := p.ensureTemplate(ctx, b, choice, variant)
			if err != nil {
				return nil, err
			}
			i, builds = len(builds), append(builds, variant)
			a.Templates = append(a.Templates, attemptTemplate{name, variant.image, map[string]map[string]model.Price{}})
		}
		prices := a.Templates[i].Prices
		if prices[choice.Type.Name] == nil {
			prices[choice.Type.Name] = map[string]model.Price{}
		}
		prices[choice.Type.Name][choice.Offering.Zone] = choice.Offering.Price
		// EC2's lowest price knows nothing of a Savings Plan.
		a.Prioritized = a.Prioritized || choice.Offering.CapacityType == karpv1.CapacityTypeOnDemand && p.inventory.Stock().IsDiscounted(choice.Type)
	}
	if len(a.Templates) == 0 {
		return nil, fmt.Errorf("%w: the subnets are full, and %w", cloud.ErrNoCapacity, cloud.ErrShownInCatalog)
	}
	return a, nil
}

func (p *Provider) ensureTemplate(ctx context.Context, b blueprint, choice model.Choice, variant build) (string, error) {
	data, err := p.templateFor(b, choice, variant)
	if err != nil {
		return "", err
	}
	return p.templates.ensure(ctx, data, p.tagsFor(b))
}

// efasFor is how many EFA interfaces an instance gets.
func efasFor(b blueprint, t *model.InstanceType) int64 {
	if _, requested := b.claim.Spec.Resources.Requests[awsv1.ResourceEFA]; requested || len(b.class.Spec.NetworkInterfaces) > 0 {
		return t.Capacity[awsv1.ResourceEFA]
	}
	return 0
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
