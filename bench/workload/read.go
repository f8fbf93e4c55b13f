package workload

import (
	"encoding/json"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/api"
	"tenon.sh/tenon/internal/manifest"
)

// ReadList returns the objects of a workload file as they were written, with no defaults.
func ReadList(path string) (List, error) {
	input, err := manifest.Read([]string{path}, nil, manifest.DefaultLimits())
	if err != nil {
		return nil, err
	}
	scheme := api.NewScheme()
	var list List
	for _, document := range input.Documents {
		blank, _ := scheme.New(document.GroupVersionKind()) // nil for an unknown kind
		object, known := blank.(client.Object)
		if !known {
			return nil, document.Errorf("kind", "a workload cannot have this kind")
		}
		if err := json.Unmarshal(document.JSON, object); err != nil {
			return nil, document.Errorf("", "%v", err)
		}
		object.GetObjectKind().SetGroupVersionKind(document.GroupVersionKind())
		object.SetNamespace(document.Namespace)
		list = append(list, object)
	}
	return list, nil
}
