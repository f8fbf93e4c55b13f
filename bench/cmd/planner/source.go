package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tenon.sh/tenon/bench/workload"
	"tenon.sh/tenon/internal/catalog"
)

// source says where a workload comes from: a file or, without one, a generator.
type source struct {
	Name, File string
	Seed       uint64
}

func chooseSources(s settings) ([]source, error) {
	var all []source
	for _, file := range s.files {
		if _, err := os.Stat(file); err != nil {
			return nil, err
		}
		name := strings.TrimSuffix(filepath.Base(file), ".gz")
		all = append(all, source{Name: strings.TrimSuffix(name, filepath.Ext(name)), File: file})
	}
	if len(all) == 0 {
		for _, generator := range workload.Generators() {
			all = append(all, source{Name: generator.Name, Seed: s.seed})
		}
	}
	if s.only == "" {
		return all, nil
	}
	var names []string
	for _, source := range all {
		names = append(names, source.Name)
	}
	var chosen []source
	for name := range strings.SplitSeq(s.only, ",") {
		i := slices.Index(names, strings.TrimSpace(name))
		if i < 0 {
			return nil, fmt.Errorf("-only: no workload is named %q; choose from %s", name, strings.Join(names, ", "))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

func (s source) generate() (workload.List, error) {
	for _, generator := range workload.Generators() {
		if generator.Name == s.Name {
			return generator.Generate(s.Seed), nil
		}
	}
	return nil, fmt.Errorf("no workload is named %q", s.Name)
}

func (s source) cluster(catalogPath string) (*workload.Cluster, error) {
	types, err := catalog.Load(catalogPath)
	if err != nil {
		return nil, err
	}
	if s.File != "" {
		return workload.ReadCluster(s.File, types)
	}
	list, err := s.generate()
	if err != nil {
		return nil, err
	}
	return list.Cluster(types)
}

func save(sources []source, directory string) error {
	if err := os.MkdirAll(directory, 0o755); err != nil {
		return err
	}
	for _, source := range sources {
		list, err := source.generate()
		if err != nil {
			return err
		}
		if err := list.Save(filepath.Join(directory, source.Name+".json.gz")); err != nil {
			return err
		}
	}
	return nil
}
