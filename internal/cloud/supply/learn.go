package supply

import (
	"maps"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
)

// Memory is how long after its creation a node speaks for its type. The limit
// frees a type that one odd node made look too small to be launched again.
const Memory = 7 * 24 * time.Hour

// oddMemory is the same for a node with less than half of what was predicted, which is more likely broken than typical.
const oddMemory = 30 * time.Minute

// learnable lists what a kubelet reports from its start. Devices come later, with their plugins.
func learnable() []corev1.ResourceName {
	return []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourcePods, corev1.ResourceEphemeralStorage}
}

// sample is what one node reported.
type sample struct {
	Node        string          `json:"node"`
	Created     time.Time       `json:"created"`
	Allocatable model.Resources `json:"allocatable"`
}

// supersedes lets the newest node speak, so that a sound node makes up for an odd one.
func (s sample) supersedes(other sample) bool {
	if !s.Created.Equal(other.Created) {
		return s.Created.After(other.Created)
	}
	return s.Node >= other.Node
}

// shortfall is how much less of a resource the node has than predicted.
func (s sample) shortfall(t *model.InstanceType, name corev1.ResourceName) int64 {
	if s.Allocatable[name] <= 0 { // not reported
		return 0
	}
	return max(0, t.Allocatable[name]-s.Allocatable[name])
}

func (s sample) fallsShort(t *model.InstanceType) bool {
	return slices.ContainsFunc(learnable(), func(name corev1.ResourceName) bool { return s.shortfall(t, name) > 0 })
}

// samples holds one sample for each instance type of a class that has been seen.
type samples map[string]sample

func (s samples) offer(instanceType string, candidate sample) {
	if held, ok := s[instanceType]; !ok || candidate.supersedes(held) {
		s[instanceType] = candidate
	}
}

// with returns the samples of both sets that still count.
func (s samples) with(fresh samples, now time.Time) samples {
	merged := samples{}
	maps.Copy(merged, s)
	for instanceType, candidate := range fresh {
		merged.offer(instanceType, candidate)
	}
	maps.DeleteFunc(merged, func(_ string, held sample) bool { return now.Sub(held.Created) >= Memory })
	return merged
}

// withoutOdd drops the samples that oddMemory has run out for.
func (s samples) withoutOdd(types []*model.InstanceType, now time.Time) samples {
	for _, t := range types {
		held, ok := s[t.Name]
		if ok && now.Sub(held.Created) >= oddMemory && slices.ContainsFunc(learnable(), func(name corev1.ResourceName) bool {
			return name != corev1.ResourcePods && held.shortfall(t, name) > t.Allocatable[name]/2
		}) {
			delete(s, t.Name)
		}
	}
	return s
}

func (s samples) anyShort(types []*model.InstanceType) bool {
	return slices.ContainsFunc(types, func(t *model.InstanceType) bool {
		held, ok := s[t.Name]
		return ok && held.fallsShort(t)
	})
}

// correct returns the types with their allocatable lowered to what nodes have shown. It copies what it changes.
func (s samples) correct(types []*model.InstanceType) []*model.InstanceType {
	if !s.anyShort(types) {
		return types
	}
	seen := slices.DeleteFunc(slices.Clone(types), func(t *model.InstanceType) bool { return s[t.Name].Allocatable == nil })
	corrected := slices.Clone(types)
	for i, t := range types {
		for _, name := range learnable() {
			short := s[t.Name].shortfall(t, name)
			if s[t.Name].Allocatable == nil {
				short = s.carriedOver(seen, t, name)
			}
			if short == 0 {
				continue
			}
			if corrected[i] == t {
				corrected[i] = new(*t)
				corrected[i].Allocatable = maps.Clone(t.Allocatable)
			}
			corrected[i].Allocatable[name] -= short
		}
	}
	return corrected
}

// carriedOver estimates an unseen type's shortfall from the seen type nearest in size, or the worst of several.
func (s samples) carriedOver(seen []*model.InstanceType, t *model.InstanceType, name corev1.ResourceName) int64 {
	if name == corev1.ResourcePods {
		return max(0, t.Allocatable[name]-s.podCeiling(seen))
	}
	nearest, worst := math.Inf(1), int64(0)
	for _, sibling := range seen {
		if t.Capacity[name] <= 0 || sibling.Capacity[name] <= 0 {
			continue
		}
		scale := float64(t.Capacity[name]) / float64(sibling.Capacity[name])
		short := int64(math.Ceil(float64(s[sibling.Name].shortfall(sibling, name)) * scale))
		if distance := max(scale, 1/scale); distance < nearest || distance == nearest && short > worst {
			nearest, worst = distance, short
		}
	}
	return min(worst, t.Allocatable[name])
}

// podCeiling is a pod limit that two types of different predictions have both
// fallen to. One type's limit may follow from its network cards, and say nothing of others.
func (s samples) podCeiling(seen []*model.InstanceType) int64 {
	const pods = corev1.ResourcePods
	ceiling, predictionAt := int64(math.MaxInt64), map[int64]int64{}
	for _, t := range seen {
		if held := s[t.Name]; held.shortfall(t, pods) > 0 {
			limit := held.Allocatable[pods]
			if other, ok := predictionAt[limit]; ok && other != t.Allocatable[pods] {
				ceiling = min(ceiling, limit)
			}
			predictionAt[limit] = t.Allocatable[pods]
		}
	}
	return ceiling
}
