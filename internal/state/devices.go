package state

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"tenon.sh/tenon/internal/dra"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
)

// deviceTable has a lock of its own, taken before the cluster's, so that watch events need not wait for the allocator.
type deviceTable struct {
	mu       sync.Mutex
	meter    dra.Meter
	measured *model.Devices
	// changes is the count that they were measured at.
	changes atomic.Uint64
}

// currentDevices returns nil unless devices are planned for.
func (c *Cluster) currentDevices() *model.Devices {
	if !c.extras.Devices {
		return nil
	}
	t := &c.devices
	t.mu.Lock()
	defer t.mu.Unlock()
	c.mu.Lock()
	if t.measured != nil && t.changes.Load() == c.extras.deviceChanges {
		c.mu.Unlock()
		return t.measured
	}
	objects, nodes := ingest.Extras{}, slices.Collect(maps.Values(c.nodes))
	for _, kind := range (ingest.Features{Devices: true}).Kinds() {
		objects[reflect.TypeOf(kind)] = maps.Clone(c.extras.objects[reflect.TypeOf(kind)])
	}
	t.changes.Store(c.extras.deviceChanges)
	c.mu.Unlock()
	t.measured = ingest.Devices(objects, nodes, &t.meter)
	return t.measured
}
