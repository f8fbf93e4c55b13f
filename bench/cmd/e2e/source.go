package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"tenon.sh/tenon/bench/workload"
	"tenon.sh/tenon/internal/catalog"
)

func loadScenarios(s settings, scratch string) ([]*scenario, error) {
	types, err := catalog.Load(s.catalog)
	if err != nil {
		return nil, err
	}
	sources := s.files
	if len(sources) == 0 {
		sources = strings.Split(s.workloads, ",")
	}
	var scenarios []*scenario
	for i, source := range sources {
		one := &scenario{lengths: s.lengths, catalogPath: filepath.Join(scratch, fmt.Sprintf("catalog-%d.json", i))}
		var list workload.List
		if len(s.files) > 0 {
			name := strings.TrimSuffix(filepath.Base(source), ".gz")
			one.name = strings.TrimSuffix(name, filepath.Ext(name))
			list, err = workload.ReadList(source)
		} else {
			one.name = strings.TrimSpace(source)
			list, err = generate(one.name, s.seed)
		}
		if err != nil {
			return nil, err
		}
		if err := one.prepare(list, types, s.seed); err != nil {
			return nil, fmt.Errorf("%s: %w", one.name, err)
		}
		scenarios = append(scenarios, one)
	}
	return scenarios, nil
}

func generate(name string, seed uint64) (workload.List, error) {
	var names []string
	for _, generator := range append(workload.Generators(), workload.Wide()) {
		if generator.Name == name {
			return generator.Generate(seed), nil
		}
		names = append(names, generator.Name)
	}
	return nil, fmt.Errorf("-workloads: no workload is named %q; choose from %s", name, strings.Join(names, ", "))
}
