package workload

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"os"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// List is a workload as one would apply it to a cluster.
type List []client.Object

// JSON returns the objects as a v1 List.
func (l List) JSON() ([]byte, error) {
	return json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": l})
}

// Save writes the JSON to a gzip file.
func (l List) Save(path string) error {
	text, err := l.JSON()
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write(text)
	if err := errors.Join(err, packer.Close()); err != nil {
		return err
	}
	return os.WriteFile(path, packed.Bytes(), 0o644)
}
