package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/bench/workload"
	"tenon.sh/tenon/internal/model"
)

// KWOK's format has no allocatable: both controllers take this much off a type's resources.
const (
	kwokReservedMilliCPU = 100
	kwokReservedBytes    = 10 << 20
)

// A market is the on-demand offerings that a workload's pools admit. KWOK's format cannot carry
// a type's labels, so the pools' requirements on those are settled here, once for all contenders.
type market struct {
	types  map[string]*model.InstanceType
	prices map[string]map[string]model.Price // by type, then zone
	// requirements are what is left of each pool's.
	requirements map[string][]karpv1.Requirement
}

func newMarket(cluster *workload.Cluster) (*market, error) {
	m := &market{map[string]*model.InstanceType{}, map[string]map[string]model.Price{}, map[string][]karpv1.Requirement{}}
	admitted := map[string][]string{}
	for _, pool := range cluster.Objects.NodePools {
		spec := pool.Spec.Template.Spec
		types := cluster.Types[spec.NodeClassRef]
		settled, kept := splitRequirements(spec.Requirements, types)
		for _, choice := range (model.Order{Requirements: model.RequirementsOf(settled)}).Choices(types) {
			if err := m.add(choice); err != nil {
				return nil, err
			}
			admitted[pool.Name] = append(admitted[pool.Name], choice.Type.Name)
		}
		if len(admitted[pool.Name]) == 0 {
			return nil, fmt.Errorf("NodePool %s admits no on-demand offering", pool.Name)
		}
		m.requirements[pool.Name] = kept
	}
	for pool, names := range admitted {
		if names = slices.Compact(names); len(names) < len(m.types) {
			m.requirements[pool] = append(m.requirements[pool], oneOf(corev1.LabelInstanceTypeStable, names...))
		}
	}
	return m, nil
}

// splitRequirements returns those that choose among offerings, and those that the pool must keep.
func splitRequirements(all []karpv1.Requirement, types []*model.InstanceType) (settled, kept []karpv1.Requirement) {
	onDemand := oneOf(karpv1.LabelCapacityType, karpv1.CapacityTypeOnDemand)
	settled, kept = []karpv1.Requirement{onDemand}, []karpv1.Requirement{onDemand}
	for _, r := range all {
		key := model.CanonicalLabel(r.Key)
		inCatalog := slices.ContainsFunc(types, func(t *model.InstanceType) bool {
			return t.Labels[key] != "" || slices.ContainsFunc(t.Offerings, func(o model.Offering) bool { return o.Labels[key] != "" })
		})
		if inCatalog {
			settled = append(settled, r)
		}
		if !inCatalog || key == corev1.LabelTopologyZone {
			kept = append(kept, r)
		}
	}
	return settled, kept
}

func oneOf(key string, values ...string) karpv1.Requirement {
	return karpv1.Requirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}
}

func (m *market) add(choice model.Choice) error {
	name := choice.Type.Name
	if known, ok := m.types[name]; !ok {
		m.types[name], m.prices[name] = choice.Type, map[string]model.Price{}
	} else if known != choice.Type && !maps.Equal(known.Allocatable, choice.Type.Allocatable) {
		return fmt.Errorf("two node classes give %s different resources, which one catalog cannot hold", name)
	}
	m.prices[name][choice.Offering.Zone] = choice.Offering.Price
	return nil
}

// save writes the catalog in KWOK's format.
func (m *market) save(path string) error {
	var entries []map[string]any
	for _, name := range slices.Sorted(maps.Keys(m.types)) {
		t := m.types[name]
		resources := maps.Clone(t.Allocatable)
		resources.Add(model.Resources{corev1.ResourceCPU: kwokReservedMilliCPU, corev1.ResourceMemory: kwokReservedBytes})
		var offerings []map[string]any
		for _, zone := range slices.Sorted(maps.Keys(m.prices[name])) {
			offerings = append(offerings, map[string]any{"Price": m.prices[name][zone].Dollars(), "Requirements": []karpv1.Requirement{
				oneOf(karpv1.LabelCapacityType, karpv1.CapacityTypeOnDemand), oneOf(corev1.LabelTopologyZone, zone),
			}})
		}
		entries = append(entries, map[string]any{
			"name":             name,
			"architecture":     t.Labels[corev1.LabelArchStable],
			"operatingSystems": []string{cmp.Or(t.Labels[corev1.LabelOSStable], "linux")},
			"resources":        resources.List(),
			"offerings":        offerings,
		})
	}
	text, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}
