package manifest

import (
	"encoding/json"
	"path"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	awsv1 "tenon.sh/tenon/api/aws/v1"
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

// isStored reports whether the object came from a cluster, be it live, in a snapshot or in a dump.
func (d *Document) isStored() bool { return d.Captured || d.Object.GetUID() != "" }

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
	var fields snapshotFields
	var awaitingPods sets.Set[string]
	for _, d := range documents {
		if d.IsSnapshotHeader() {
			header, fields = d, snapshotFields{}
			_ = json.Unmarshal(d.JSON, &fields) // Package snapshot refuses a header that is damaged.
			awaitingPods = sets.New(fields.AwaitingPods...)
		}
		d.Captured = header != nil && header.Source.File == d.Source.File && header.Source.Document == d.Source.Document && !awaitingPods.Has(d.Key())
		if d.Captured && d.Kind == awsv1.KindEC2NodeClass {
			d.classDigest = fields.Classes[d.Name].Digest
		}
	}
}

// snapshotFields is the part of snapshot.Header that reading depends on.
type snapshotFields struct {
	AwaitingPods []string
	Classes      map[string]struct{ Digest string }
}
