// Package dra measures how many of each kind of resource claim a node could take, with kube-scheduler's own allocator.
// That turns devices into resources which the planner packs like any other.
package dra

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	dracel "k8s.io/dynamic-resource-allocation/cel"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// Inventory is a cluster's devices and their use.
type Inventory struct {
	Nodes   []*corev1.Node
	Classes []*resourcev1.DeviceClass
	Slices  []*resourcev1.ResourceSlice
	Claims  []*resourcev1.ResourceClaim
}

// Request is the devices of a claim or a template. Its name is for people to read.
type Request struct {
	Name string
	Spec resourcev1.DeviceClaim
}

// Meter remembers its last measurements, so that only the nodes that changed cost anything.
// The zero value is ready for use. It is not safe for concurrent use.
type Meter struct {
	programs *dracel.Cache
	// last has the yields of the previous Measure and next those of this one, by the digests of site, classes and request.
	last, next map[string]yield
}

// Measure returns the demand of each request, in their order, and the room that there is for them.
func (m *Meter) Measure(inventory Inventory, requests []Request) ([]model.DeviceDemand, model.DeviceRooms) {
	m.last, m.next = m.next, map[string]yield{}
	sites, rooms := sitesOf(inventory)
	classes := classesOf(inventory.Classes)
	demands, byDigest := make([]model.DeviceDemand, len(requests)), map[string]model.DeviceDemand{}
	for i, request := range requests {
		key := digestOf(request.Spec.Requests, request.Spec.Constraints)
		if _, measured := byDigest[key]; !measured {
			byDigest[key] = m.measure(request, key, classes, sites)
		}
		demands[i] = byDigest[key]
	}
	return demands, rooms
}

// measure adds a request's resource to the room of each site.
//
// Most requests take a fixed number of whole devices, any of a driver's. These also count against the driver's
// devices, so that different ones can be planned onto one node.
func (m *Meter) measure(request Request, digest string, classes *classes, sites []*site) model.DeviceDemand {
	name := corev1.ResourceName("devices for " + request.Name)
	demand := model.DeviceDemand{Name: name, Requests: model.Resources{name: 1}, Irregular: len(request.Spec.Constraints) > 0}
	var taken map[string]int64
	for _, s := range sites {
		key := s.digest + classes.digest + digest
		y, known := m.next[key]
		if !known {
			y, known = m.last[key]
		}
		if !known {
			y = m.fill(s, classes, request.Spec)
		}
		m.next[key] = y
		s.room[name] = y.count
		if y.count == 0 {
			continue
		}
		if taken == nil {
			taken = y.taken
		}
		demand.Irregular = demand.Irregular || y.shared || !maps.Equal(taken, y.taken) || !s.isUsedUpBy(y)
	}
	demand.Drivers = slices.Sorted(maps.Keys(taken))
	if !demand.Irregular {
		for driver, count := range taken {
			demand.Requests[devicesOf(driver)] = count
		}
	}
	return demand
}

func devicesOf(driver string) corev1.ResourceName { return corev1.ResourceName("devices of " + driver) }

func digestOf(values ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(values) // API objects always encode.
	return string(hash.Sum(nil))
}

// Unpublished returns those of a claim's drivers that have no complete pool among a node's slices.
func Unpublished(claim *karpv1.NodeClaim, published []resourcev1.ResourceSlice) []string {
	type pool struct {
		driver string
		resourcev1.ResourcePool
	}
	seen := map[pool]int64{}
	complete := map[string]bool{"": true} // A claim with no annotation splits into one empty name.
	for i := range published {
		p := pool{published[i].Spec.Driver, published[i].Spec.Pool}
		seen[p]++
		complete[p.driver] = complete[p.driver] || seen[p] == p.ResourceSliceCount
	}
	return slices.DeleteFunc(strings.Split(claim.Annotations[karpv1.AnnotationRequestedDRADrivers], ","), func(driver string) bool { return complete[driver] })
}
