package main

import (
	"maps"
	"path/filepath"
	"testing"

	"tenon.sh/tenon/internal/catalog"
)

func TestSharedCatalogKeepsAllocatableAndPrices(t *testing.T) {
	list, err := generate("web-60", 1)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "web-60.json.gz")
	if err := list.Save(file); err != nil {
		t.Fatal(err)
	}
	scenarios, err := loadScenarios(settings{files: []string{file}}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := scenarios[0]
	if before, after := s.demand[scaleUp].pods, s.demand[scaleDown].pods; before != 60 || after >= before {
		t.Errorf("%d pods, then %d", before, after)
	}
	shared, err := catalog.Load(s.catalogPath)
	if err != nil {
		t.Fatal(err)
	}
	types, err := shared.InstanceTypes(s.pools[0].Spec.Template.Spec.NodeClassRef, nil)
	if err != nil || len(types) != len(s.market.types) {
		t.Fatalf("read %d of %d types: %v", len(types), len(s.market.types), err)
	}
	for _, got := range types {
		if want := s.market.types[got.Name]; !maps.Equal(got.Allocatable, want.Allocatable) {
			t.Errorf("%s has %v, want %v", got.Name, got.Allocatable, want.Allocatable)
		}
		for _, offering := range got.Offerings {
			if want := s.market.prices[got.Name][offering.Zone]; offering.Price != want {
				t.Errorf("%s costs %s in %s, want %s", got.Name, offering.Price, offering.Zone, want)
			}
		}
	}
}
