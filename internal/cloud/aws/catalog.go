package aws

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"k8s.io/apimachinery/pkg/api/meta"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/bootstrap"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/cloud/aws/inventory"
	"tenon.sh/tenon/internal/cloud/aws/resolve"
	"tenon.sh/tenon/internal/model"
)

// catalogs keeps each class's types until something that they depend on changes.
type catalogs struct {
	mu      sync.Mutex
	byClass map[string]builtCatalog
}

type builtCatalog struct {
	// digest is digestOf the class.
	digest string
	stock  *inventory.Stock
	facts  facts
	types  []*model.InstanceType
}

func (c *catalogs) forget(class *awsv1.EC2NodeClass) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.byClass, class.Name)
}

// Catalog implements cloud.Provider.
func (p *Provider) Catalog(ctx context.Context, ref karpv1.NodeClassReference) ([]*model.InstanceType, error) {
	class, err := readClass(ctx, p.Client, ref.Name)
	if err != nil {
		return nil, err
	}
	types, err := p.typesOf(ctx, class)
	// To pass over a ready class for a moment would buy from a pool of less weight.
	if errors.Is(err, errUnanswered) && meta.IsStatusConditionTrue(class.Status.Conditions, awsv1.ConditionReady) {
		return nil, err
	}
	if err != nil { // The fault is the class's own, and must not stop other classes' pools.
		return nil, fmt.Errorf("%w: EC2NodeClass %s: %w", cloud.ErrClassNotReady, class.Name, err)
	}
	return p.shortages.mark(types, class, p.Clock.Now()), nil
}

// typesOf returns what a class can launch, with no regard to shortages.
func (p *Provider) typesOf(ctx context.Context, class *awsv1.EC2NodeClass) ([]*model.InstanceType, error) {
	if len(class.Status.Subnets) == 0 || len(class.Status.AMIs) == 0 {
		return nil, fmt.Errorf("its status has no subnets or no images; see `kubectl describe ec2nodeclass %s`", class.Name)
	}
	known, err := p.factsOf(ctx, class)
	if err != nil {
		return nil, err
	}
	digest, stock := digestOf(class), p.inventory.Stock()

	p.catalogs.mu.Lock()
	defer p.catalogs.mu.Unlock()
	if built := p.catalogs.byClass[class.Name]; built.digest == digest && built.stock == stock && built.facts.equal(known) {
		return built.types, nil
	}
	types, err := p.buildTypes(class, stock, known)
	if err != nil {
		return nil, err
	}
	if p.catalogs.byClass == nil {
		p.catalogs.byClass = map[string]builtCatalog{}
	}
	p.catalogs.byClass[class.Name] = builtCatalog{digest, stock, known, types}
	return types, nil
}

// digestOf changes with whatever in a class decides what it launches.
func digestOf(class *awsv1.EC2NodeClass) string {
	status := class.Status
	status.Conditions = nil
	status.Subnets = slices.SortedFunc(slices.Values(status.Subnets), func(a, b awsv1.Subnet) int { return strings.Compare(a.ID, b.ID) })
	text, _ := json.Marshal([]any{class.UID, class.Spec, status, class.Annotations[bootstrap.AnnotationUserDataLabels]}) // API objects always encode.
	return decimalHash(text)
}

func (p *Provider) buildTypes(class *awsv1.EC2NodeClass, stock *inventory.Stock, known facts) ([]*model.InstanceType, error) {
	settings, err := catalog.SettingsOf(class)
	if err != nil {
		return nil, err
	}
	settings.ReservedInterfaces += p.options.ReservedENIs
	base := make([]*model.InstanceType, len(stock.Types))
	for i, t := range stock.Types {
		base[i] = t.InstanceType
	}
	types, err := settings.Apply(base)
	if err != nil {
		return nil, err
	}
	sold := newMarket(class, stock, known, p.AWS.Region)
	for _, t := range types {
		stocked, _ := stock.Type(t.Name)
		usable := suits(class, known.group, stocked) && resolve.ImageFor(class.Status.AMIs, t.Labels) != ""
		t.Offerings = sold.offerings(stocked, usable)
	}
	return slices.DeleteFunc(types, func(t *model.InstanceType) bool { return len(t.Offerings) == 0 }), nil
}

// suits reports whether EC2 could launch a type with the class's options.
func suits(class *awsv1.EC2NodeClass, group resolve.Group, t inventory.Type) bool {
	spec, info := class.Spec, t.Info
	nested := spec.CPUOptions != nil && spec.CPUOptions.NestedVirtualization == string(ec2types.NestedVirtualizationSpecificationEnabled)
	switch {
	case class.Family() == awsv1.AMIFamilyAL2023 && t.Labels[awsv1.LabelFamily] == "a1",
		spec.ConnectionTracking != nil && info.Hypervisor == ec2types.InstanceTypeHypervisorXen,
		nested && !slices.Contains(info.ProcessorInfo.SupportedFeatures, ec2types.SupportedAdditionalProcessorFeatureNestedVirtualization),
		group.ID != "" && (info.PlacementGroupInfo == nil || !slices.Contains(info.PlacementGroupInfo.SupportedStrategies, ec2types.PlacementGroupStrategy(group.Strategy))):
		return false
	}
	return !slices.ContainsFunc(spec.NetworkInterfaces, func(nic awsv1.NetworkInterface) bool {
		return info.NetworkInfo.EnaSupport == ec2types.EnaSupportUnsupported || nic.DeviceIndex >= inventory.InterfacesOn(info.NetworkInfo, nic.NetworkCardIndex)
	})
}
