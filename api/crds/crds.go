// Package crds embeds the CustomResourceDefinitions generated from the types in api.
package crds

import (
	"embed"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

//go:embed *.yaml
var files embed.FS

// All returns a fresh copy of every definition, in order of group and name.
func All() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	entries, err := files.ReadDir(".")
	if err != nil {
		return nil, err
	}
	all := make([]*apiextensionsv1.CustomResourceDefinition, len(entries))
	for i, entry := range entries {
		if all[i], err = read(entry.Name()); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Get returns a fresh copy of the definition of one resource, such as
// "nodepools" in the group "karpenter.sh".
func Get(group, plural string) (*apiextensionsv1.CustomResourceDefinition, error) {
	return read(group + "_" + plural + ".yaml")
}

func read(name string) (*apiextensionsv1.CustomResourceDefinition, error) {
	data, err := files.ReadFile(name)
	if err != nil {
		return nil, err
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := yaml.Unmarshal(data, crd); err != nil {
		return nil, fmt.Errorf("reading the embedded CRD %s: %w", name, err)
	}
	return crd, nil
}
