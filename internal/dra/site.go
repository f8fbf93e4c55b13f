package dra

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

const (
	nvidiaDriver = "gpu.nvidia.com"
	// mostGPUs is as many as any instance type has.
	mostGPUs = 16
)

// site is a node, real or expected, with the devices that it can reach.
type site struct {
	node     *corev1.Node
	slices   []*resourcev1.ResourceSlice
	ownPools sets.Set[poolID]
	used     []resourcev1.DeviceRequestAllocationResult
	// digest covers all of the above.
	digest string
	// room is filled in as requests are measured.
	room model.Resources
}

type poolID struct{ driver, pool string }

// sitesOf lists the sites, each of which has one of the rooms as its own.
func sitesOf(inventory Inventory) (sites []*site, rooms model.DeviceRooms) {
	byNode, used := map[string][]*resourcev1.ResourceSlice{}, map[poolID][]resourcev1.DeviceRequestAllocationResult{}
	for _, slice := range inventory.Slices {
		node := ptr.Deref(slice.Spec.NodeName, "")
		byNode[node] = append(byNode[node], slice)
	}
	for _, claim := range inventory.Claims {
		for _, result := range ptr.Deref(claim.Status.Allocation, resourcev1.AllocationResult{}).Devices.Results {
			used[poolID{result.Driver, result.Pool}] = append(used[poolID{result.Driver, result.Pool}], result)
		}
	}
	networked, samples := byNode[""], map[string]*corev1.Node{}
	add := func(node *corev1.Node, own []*resourcev1.ResourceSlice, fresh bool) model.Resources {
		sites = append(sites, newSite(node, own, networked, used, fresh))
		return sites[len(sites)-1].room
	}
	rooms = model.DeviceRooms{ByNode: map[string]model.Resources{}, ByType: map[string]model.Resources{}, ByGPUs: map[string]model.Resources{}}
	for _, node := range slices.SortedFunc(slices.Values(inventory.Nodes), func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) }) {
		own, instanceType := byNode[node.Name], node.Labels[corev1.LabelInstanceTypeStable]
		starting := node.Labels[karpv1.LabelNodePool] != "" && node.Labels[karpv1.LabelInitialized] == ""
		if len(own) > 0 || len(networked) > 0 {
			rooms.ByNode[node.Name] = add(node, own, false)
		}
		// Drivers publish one after another, so the node with the most devices speaks for its type.
		most := 0
		if sample := samples[instanceType]; sample != nil {
			most = countDevices(byNode[sample.Name])
		}
		if instanceType != "" && !starting && countDevices(own) > most {
			samples[instanceType] = node
		}
	}
	for _, instanceType := range slices.Sorted(maps.Keys(samples)) {
		rooms.ByType[instanceType] = add(samples[instanceType], byNode[samples[instanceType].Name], true)
	}
	unborn := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "(new node)"}}
	for gpus := 1; gpus <= mostGPUs; gpus++ {
		rooms.ByGPUs[strconv.Itoa(gpus)] = add(unborn, []*resourcev1.ResourceSlice{nvidiaSlice(unborn.Name, gpus)}, true)
	}
	rooms.Anywhere = add(unborn, nil, true)
	return sites, rooms
}

func countDevices(published []*resourcev1.ResourceSlice) (devices int) {
	for _, slice := range published {
		devices += len(slice.Spec.Devices)
	}
	return devices
}

// newSite counts none of a node's own devices as used if it is fresh, and so stands for one that is yet to be launched.
func newSite(node *corev1.Node, own, networked []*resourcev1.ResourceSlice, used map[poolID][]resourcev1.DeviceRequestAllocationResult, fresh bool) *site {
	s := &site{node: node, slices: slices.Concat(own, networked), ownPools: sets.New[poolID](), room: model.Resources{}}
	var versions []any
	seen := sets.New[poolID]()
	for i, slice := range s.slices {
		id, isOwn := poolID{slice.Spec.Driver, slice.Spec.Pool.Name}, i < len(own)
		var inUse []resourcev1.DeviceRequestAllocationResult
		if !seen.Has(id) && (!isOwn || !fresh) {
			inUse = used[id]
		}
		seen.Insert(id)
		if isOwn {
			s.ownPools.Insert(id)
			s.room[devicesOf(id.driver)] += int64(len(slice.Spec.Devices) - len(stateOf(inUse).AllocatedDevices))
		}
		s.used = append(s.used, inUse...)
		versions = append(versions, slice.Name, slice.ResourceVersion)
		if slice.ResourceVersion == "" { // It comes from a file.
			versions = append(versions, slice.Spec)
		}
	}
	s.digest = digestOf(node.Name, node.Labels, versions, s.used)
	return s
}

// isUsedUpBy reports whether a request stopped only for want of devices, so that it would take any of them.
func (s *site) isUsedUpBy(y yield) bool {
	for driver, taken := range y.taken {
		if s.room[devicesOf(driver)]/taken == y.count {
			return true
		}
	}
	return len(y.taken) == 0
}

// nvidiaSlice has what NVIDIA's driver says of every whole GPU, for a type of which no node runs yet.
func nvidiaSlice(node string, gpus int) *resourcev1.ResourceSlice {
	slice := &resourcev1.ResourceSlice{Spec: resourcev1.ResourceSliceSpec{Driver: nvidiaDriver, NodeName: &node, Pool: resourcev1.ResourcePool{Name: node, ResourceSliceCount: 1}}}
	for i := range gpus {
		slice.Spec.Devices = append(slice.Spec.Devices, resourcev1.Device{
			Name: "gpu-" + strconv.Itoa(i), Attributes: map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{"type": {StringValue: new("gpu")}},
		})
	}
	return slice
}
