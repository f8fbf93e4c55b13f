package manifest

import (
	"encoding/json"
	"path"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The type of the object that heads a file which `tenon snapshot` wrote.
const (
	SnapshotAPIVersion = "tenon.sh/v1"
	SnapshotKind       = "Snapshot"
)

// liveFile stands in for the file of an object that was read from a cluster.
const liveFile = "cluster"

// IsSnapshotHeader reports whether d heads a snapshot.
func (d *Document) IsSnapshotHeader() bool {
	return d.Kind == SnapshotKind && d.GroupVersionKind().Group == "tenon.sh"
}

func liveDocuments(objects []client.Object) []*Document {
	documents := make([]*Document, len(objects))
	for i, object := range objects {
		d := &Document{Source: Source{File: liveFile}, Namespace: object.GetNamespace(), Name: object.GetName(), Object: object, Captured: true}
		d.APIVersion, d.Kind = object.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
		documents[i] = d
	}
	return documents
}

// Key is "Kind/namespace/name".
func (d *Document) Key() string { return path.Join(d.Kind, d.Namespace, d.Name) }

// AwaitsPods reports whether d is a workload whose missing pods are planned for.
func (d *Document) AwaitsPods() bool { return !d.Captured && templateOf(d) != nil }

// markSnapshots marks the rest of each List that has a snapshot's header, but for the workloads that the header says came from files.
func markSnapshots(documents []*Document) {
	var header *Document
	var awaitingPods sets.Set[string]
	for _, d := range documents {
		if d.IsSnapshotHeader() {
			var fields struct{ AwaitingPods []string }
			_ = json.Unmarshal(d.JSON, &fields) // Package snapshot refuses a header that is damaged.
			header, awaitingPods = d, sets.New(fields.AwaitingPods...)
		}
		d.Captured = header != nil && header.Source.File == d.Source.File && header.Source.Document == d.Source.Document && !awaitingPods.Has(d.Key())
	}
}
