package dra

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-logr/logr"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	dracel "k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/structured"
	"k8s.io/utils/ptr"
)

const (
	// mostAllocations is more than a node has pods. Only a request that uses nothing up gets so far.
	mostAllocations = 256
	// patience bounds the search on one node, which some constraints make exponential. What was found by then counts.
	patience       = 5 * time.Second
	cachedPrograms = 100
)

// yield is what one site can give of one request.
type yield struct {
	count int64
	// taken counts the node's own devices in the first allocation, by driver.
	taken map[string]int64
	// shared is set if devices were had in part, or in different numbers.
	shared bool
}

// fill allocates a request over and over, until the site has no more. A selector that fails matches nothing.
func (m *Meter) fill(s *site, classes *classes, spec resourcev1.DeviceClaim) (y yield) {
	if m.programs == nil {
		m.programs = dracel.NewCache(cachedPrograms, dracel.Features{EnableConsumableCapacity: true})
	}
	ctx, cancel := context.WithTimeout(logr.NewContext(context.Background(), logr.Discard()), patience)
	defer cancel()
	features := structured.Features{
		AdminAccess: true, ConsumableCapacity: true, DeviceBindingAndStatus: true,
		DeviceTaints: true, PartitionableDevices: true, PrioritizedList: true,
	}
	claim := &resourcev1.ResourceClaim{Spec: resourcev1.ResourceClaimSpec{Devices: withDefaults(spec)}}
	used := slices.Clip(s.used)
	for ; y.count < mostAllocations; y.count++ {
		allocator, err := structured.NewAllocator(ctx, features, stateOf(used), classes, s.slices, m.programs)
		if err != nil {
			break
		}
		allocations, err := allocator.Allocate(ctx, s.node, []*resourcev1.ResourceClaim{claim})
		if err != nil || len(allocations) == 0 {
			break
		}
		taken := map[string]int64{}
		for _, result := range allocations[0].Devices.Results {
			used = append(used, result)
			y.shared = y.shared || result.ShareID != nil
			if s.ownPools.Has(poolID{result.Driver, result.Pool}) {
				taken[result.Driver]++
			}
		}
		if y.taken == nil {
			y.taken = taken
		}
		y.shared = y.shared || !maps.Equal(y.taken, taken)
	}
	return y
}

func stateOf(used []resourcev1.DeviceRequestAllocationResult) structured.AllocatedState {
	state := structured.AllocatedState{
		AllocatedDevices: sets.New[structured.DeviceID](), AllocatedSharedDeviceIDs: sets.New[structured.SharedDeviceID](),
		AggregatedCapacity: structured.NewConsumedCapacityCollection(),
	}
	for _, result := range used {
		switch id := structured.MakeDeviceID(result.Driver, result.Pool, result.Device); {
		case ptr.Deref(result.AdminAccess, false):
		case result.ShareID == nil:
			state.AllocatedDevices.Insert(id)
		default:
			state.AllocatedSharedDeviceIDs.Insert(structured.MakeSharedDeviceID(id, result.ShareID))
			state.AggregatedCapacity.Insert(structured.NewDeviceConsumedCapacity(id, result.ConsumedCapacity))
		}
	}
	return state
}

// withDefaults gives a request from a file what the API server would.
func withDefaults(original resourcev1.DeviceClaim) resourcev1.DeviceClaim {
	spec := original.DeepCopy()
	fill := func(mode *resourcev1.DeviceAllocationMode, count *int64) {
		*mode = cmp.Or(*mode, resourcev1.DeviceAllocationModeExactCount)
		if *mode == resourcev1.DeviceAllocationModeExactCount {
			*count = cmp.Or(*count, 1)
		}
	}
	for _, request := range spec.Requests {
		if exactly := request.Exactly; exactly != nil {
			fill(&exactly.AllocationMode, &exactly.Count)
		}
		for i := range request.FirstAvailable {
			fill(&request.FirstAvailable[i].AllocationMode, &request.FirstAvailable[i].Count)
		}
	}
	return *spec
}

// classes is a structured.DeviceClassLister.
type classes struct {
	all    []*resourcev1.DeviceClass
	digest string
}

func classesOf(all []*resourcev1.DeviceClass) *classes {
	selectors := map[string][]resourcev1.DeviceSelector{}
	for _, class := range all {
		selectors[class.Name] = class.Spec.Selectors
	}
	return &classes{all, digestOf(selectors)}
}

func (c *classes) List() ([]*resourcev1.DeviceClass, error) { return c.all, nil }

func (c *classes) Get(name string) (*resourcev1.DeviceClass, error) {
	if i := slices.IndexFunc(c.all, func(class *resourcev1.DeviceClass) bool { return class.Name == name }); i >= 0 {
		return c.all[i], nil
	}
	return nil, fmt.Errorf("there is no DeviceClass %s", name)
}
