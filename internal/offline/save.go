package offline

import (
	"io"

	"sigs.k8s.io/controller-runtime/pkg/client"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/snapshot"
)

// Saver returns a function that writes the cluster as a snapshot. The cluster is of no further use afterwards.
func (c *Cluster) Saver() (func(io.Writer) error, error) {
	var objects []client.Object
	header := snapshot.Header{TakenAt: c.Now, Classes: map[string]snapshot.Class{}}
	for _, d := range c.Input.Documents {
		if d.Object == nil {
			continue
		}
		if d.Replaces() != nil {
			return nil, d.Errorf("", "a snapshot cannot hold both an object and an edit of it; take it without this file, and pass the two together later")
		}
		objects = append(objects, d.Object)
		if d.AwaitsPods() {
			header.AwaitingPods = append(header.AwaitingPods, d.Key())
		}
		if d.Kind == awsv1.KindEC2NodeClass {
			var err error
			if header.Classes[d.Name], err = c.Describe(d); err != nil && !d.Captured {
				return nil, err
			}
		}
	}
	return func(w io.Writer) error { return snapshot.Write(w, header, objects) }, nil
}
