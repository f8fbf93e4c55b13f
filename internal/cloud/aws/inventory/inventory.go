// Package inventory knows which instance types a region sells, where, and for how much.
package inventory

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
	"tenon.sh/tenon/internal/model"
)

const (
	slowRefresh  = 12 * time.Hour
	spotRefresh  = 15 * time.Minute
	afterFailure = 5 * time.Minute
)

// Options are what the flags say.
type Options struct {
	// MemoryOverhead is the share of an instance's memory that its OS never sees.
	MemoryOverhead float64
	// Isolated regions and VPCs cannot reach the price list.
	Isolated  bool
	Discounts Discounts
}

// Type is an instance type of the region.
type Type struct {
	*model.InstanceType
	Info  ec2types.InstanceTypeInfo
	Zones []string
}

// Stock is what was last learned. It never changes: a refresh makes a new one.
type Stock struct {
	// Types are in the order of their names.
	Types []Type
	prices
}

// Type returns the named type.
func (s *Stock) Type(name string) (Type, bool) {
	i, ok := slices.BinarySearchFunc(s.Types, name, func(t Type, name string) int { return strings.Compare(t.Name, name) })
	if !ok {
		return Type{}, false
	}
	return s.Types[i], true
}

// Inventory keeps a Stock fresh. What a refresh fails to read stays as it was. It is safe for concurrent use.
type Inventory struct {
	clients *awsapi.Clients
	options Options
	builtin map[string]*model.InstanceType

	writing sync.Mutex
	stock   atomic.Pointer[Stock]
}

// Load reads the region's types. Until prices are refreshed, they are the built-in ones.
func Load(ctx context.Context, clients *awsapi.Clients, options Options) (*Inventory, error) {
	builtin, err := catalog.Builtin()
	if err != nil {
		return nil, err
	}
	v := &Inventory{clients: clients, options: options, builtin: map[string]*model.InstanceType{}}
	for _, t := range builtin {
		v.builtin[t.Name] = t
	}
	v.stock.Store(&Stock{prices: prices{builtin: v.builtin, discounts: options.Discounts}})
	return v, v.RefreshTypes(ctx)
}

// Stock returns the same pointer until something is refreshed.
func (v *Inventory) Stock() *Stock { return v.stock.Load() }

func (v *Inventory) update(change func(*Stock)) {
	v.writing.Lock()
	defer v.writing.Unlock()
	stock := *v.stock.Load()
	change(&stock)
	v.stock.Store(&stock)
}

// RefreshTypes reads the types and the zones that offer them.
func (v *Inventory) RefreshTypes(ctx context.Context) error {
	infos, err := awsapi.All(ctx, ec2.NewDescribeInstanceTypesPaginator(v.clients.EC2, &ec2.DescribeInstanceTypesInput{
		MaxResults: aws.Int32(100),
		Filters:    []ec2types.Filter{awsapi.Filter("supported-virtualization-type", "hvm"), awsapi.Filter("processor-info.supported-architecture", "x86_64", "arm64")},
	}), func(page *ec2.DescribeInstanceTypesOutput) []ec2types.InstanceTypeInfo { return page.InstanceTypes })
	if err != nil {
		return fmt.Errorf("listing instance types: %w", err)
	}
	offerings, err := awsapi.All(ctx, ec2.NewDescribeInstanceTypeOfferingsPaginator(v.clients.EC2, &ec2.DescribeInstanceTypeOfferingsInput{
		MaxResults: aws.Int32(1000), LocationType: ec2types.LocationTypeAvailabilityZone,
	}), func(page *ec2.DescribeInstanceTypeOfferingsOutput) []ec2types.InstanceTypeOffering {
		return page.InstanceTypeOfferings
	})
	if err != nil {
		return fmt.Errorf("listing the zones of instance types: %w", err)
	}
	if len(infos) == 0 || len(offerings) == 0 {
		return errors.New("EC2 lists no instance type in " + v.clients.Region)
	}
	zones := map[ec2types.InstanceType][]string{}
	for _, offering := range offerings {
		zones[offering.InstanceType] = append(zones[offering.InstanceType], aws.ToString(offering.Location))
	}
	var types []Type
	for _, info := range infos {
		if t := Describe(info, v.builtin[string(info.InstanceType)], v.options.MemoryOverhead); t != nil {
			types = append(types, Type{t, info, slices.Sorted(slices.Values(zones[info.InstanceType]))})
		}
	}
	slices.SortFunc(types, func(a, b Type) int { return strings.Compare(a.Name, b.Name) })
	v.update(func(s *Stock) { s.Types = types })
	return nil
}

// Run refreshes until ctx ends. It calls priced once each kind of price has been asked for.
func (v *Inventory) Run(ctx context.Context, log *slog.Logger, priced func()) {
	var asked, running sync.WaitGroup
	followPrices := func(interval time.Duration, refresh func(context.Context) error) {
		asked.Add(1)
		running.Go(func() {
			err := refresh(ctx)
			asked.Done()
			repeat(ctx, log, interval, refresh, err)
		})
	}
	followPrices(slowRefresh, v.RefreshOnDemand)
	followPrices(spotRefresh, v.RefreshSpot)
	running.Go(func() { repeat(ctx, log, slowRefresh, v.RefreshTypes, nil) }) // Load has read them once.
	asked.Wait()
	priced()
	running.Wait()
}

// repeat refreshes at an interval, or sooner after a failure, until ctx ends. err is the last refresh's.
func repeat(ctx context.Context, log *slog.Logger, interval time.Duration, refresh func(context.Context) error, err error) {
	for ctx.Err() == nil {
		wait := interval
		if err != nil {
			log.Warn("keeping the last known types and prices", "error", err)
			wait = afterFailure
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
			err = refresh(ctx)
		}
	}
}
