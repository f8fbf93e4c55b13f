package supply

import (
	"maps"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// sighting is a registered node that Tenon launched.
type sighting struct {
	sample
	spec, instanceType string
	gone               bool
}

func sightingOf(node *corev1.Node) (sighting, bool) {
	spec, instanceType := node.Labels[LabelClassSpec], node.Labels[corev1.LabelInstanceTypeStable]
	if spec == "" || instanceType == "" || node.Labels[karpv1.LabelRegistered] != "true" {
		return sighting{}, false
	}
	reported, allocatable := model.ResourcesOf(node.Status.Allocatable), model.Resources{}
	// Huge pages are a NodeOverlay's to predict, and it takes them off the memory itself.
	for name, amount := range reported {
		if strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) && node.Annotations[karpv1.AnnotationCapacityOverlayApplied] == "true" {
			reported[corev1.ResourceMemory] += amount
		}
	}
	for _, name := range learnable() {
		if reported[name] > 0 {
			allocatable[name] = reported[name]
		}
	}
	return sighting{
		sample:       sample{node.Name, node.CreationTimestamp.UTC(), allocatable},
		spec:         spec,
		instanceType: instanceType,
	}, len(allocatable) > 0
}

// sightings remembers each node, even once it has gone, until what it showed is stored.
type sightings struct {
	mu     sync.Mutex
	byNode map[string]sighting
}

func (s *sightings) notice(node *corev1.Node, gone bool) {
	seen, ok := sightingOf(node)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !ok { // What the node showed earlier still counts.
		seen, ok = s.byNode[node.Name]
	}
	if !ok {
		return
	}
	if s.byNode == nil {
		s.byNode = map[string]sighting{}
	}
	seen.gone = gone
	s.byNode[node.Name] = seen
}

// of returns the samples of the nodes that were launched from a spec.
func (s *sightings) of(spec string) samples {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := samples{}
	for _, seen := range s.byNode {
		if seen.spec == spec {
			found.offer(seen.instanceType, seen.sample)
		}
	}
	return found
}

// departed returns a function that forgets the nodes that have gone by now.
func (s *sightings) departed() (forget func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	names := map[string]bool{}
	for name, seen := range s.byNode {
		if seen.gone {
			names[name] = true
		}
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		maps.DeleteFunc(s.byNode, func(name string, seen sighting) bool { return seen.gone && names[name] })
	}
}
