// Package snapshot owns the file that `tenon snapshot` writes: a v1 List whose first item is a header, and whose
// others are a cluster's objects with nothing left in them that planning does not read.
package snapshot

import (
	"bufio"
	"encoding/json"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/bootstrap"
	"tenon.sh/tenon/internal/manifest"
)

// Version is that of the format. It changes only when an older Tenon would misread a file.
const Version = 1

// Header is the first item. Write fills in its type and version.
type Header struct {
	metav1.TypeMeta `json:",inline"`
	Version         int       `json:"version"`
	TakenAt         time.Time `json:"takenAt"`
	// AwaitingPods has the keys of the workloads that came from files, and so may lack pods.
	AwaitingPods []string `json:"awaitingPods,omitempty"`
	// Classes has the EC2NodeClasses, by name.
	Classes map[string]Class `json:"classes,omitempty"`
}

// Class is what stands in for an EC2NodeClass's user data.
type Class struct {
	// Digest covers the fields that drift nodes, so that an edit can be told from the same class.
	Digest       string         `json:"digest"`
	Taints       []corev1.Taint `json:"taints,omitempty"`
	Kubelet      kubelet        `json:"kubelet,omitzero"`
	GPU          gpu            `json:"gpu,omitzero"`
	Bottlerocket bool           `json:"bottlerocket,omitempty"`
	// Unusable means that the user data is not valid. The error is left out, since it quotes the text.
	Unusable bool `json:"unusable,omitempty"`
}

// These two pin the stored names of bootstrap's types.
type (
	kubelet struct {
		MaxPods           *int64            `json:"maxPods,omitempty"`
		MaxPodsExpression string            `json:"maxPodsExpression,omitempty"`
		PodsPerCore       int64             `json:"podsPerCore,omitempty"`
		ReservedCPUs      string            `json:"reservedCPUs,omitempty"`
		KubeReserved      map[string]string `json:"kubeReserved,omitempty"`
		SystemReserved    map[string]string `json:"systemReserved,omitempty"`
		EvictionHard      map[string]string `json:"evictionHard,omitempty"`
	}
	gpu struct {
		Bundled  bool  `json:"bundled,omitempty"`
		Replicas int64 `json:"replicas,omitempty"`
		Renamed  bool  `json:"renamed,omitempty"`
	}
)

// Describe reads a class's user data. The digest is set even if that fails.
func Describe(class *awsv1.EC2NodeClass) (Class, error) {
	node, err := bootstrap.Preview(class)
	return Class{
		Digest:       manifest.ClassDigest(class),
		Taints:       node.Taints,
		Kubelet:      kubelet(node.Kubelet),
		GPU:          gpu(node.GPU),
		Bottlerocket: node.Bottlerocket,
		Unusable:     err != nil,
	}, err
}

// Node is what the class's machines make of their user data, labels aside.
func (c Class) Node() bootstrap.Node {
	return bootstrap.Node{Taints: c.Taints, Kubelet: bootstrap.Kubelet(c.Kubelet), GPU: bootstrap.GPU(c.GPU), Bottlerocket: c.Bottlerocket}
}

// Write writes one object a line. It trims the objects in place.
func Write(w io.Writer, h Header, objects []client.Object) error {
	out := bufio.NewWriter(w)
	h.APIVersion, h.Kind, h.Version = manifest.SnapshotAPIVersion, manifest.SnapshotKind, Version
	h.TakenAt = h.TakenAt.UTC().Truncate(time.Second)
	items := []any{h}
	for _, object := range objects {
		if class, ok := object.(*awsv1.EC2NodeClass); ok {
			class.Spec.UserData, class.Spec.Tags = nil, nil
			for i := range class.Status.Conditions { // A fault in user data is reported with an excerpt.
				class.Status.Conditions[i].Message = ""
			}
		}
		Trim(object)
		items = append(items, object)
	}
	separator := `{"apiVersion":"v1","kind":"List","items":[` + "\n"
	for _, item := range items {
		text, err := json.Marshal(item)
		if err != nil {
			return err
		}
		_, _ = out.WriteString(separator) // Flush reports an error.
		_, _ = out.Write(text)
		separator = ",\n"
	}
	_, _ = out.WriteString("\n]}\n")
	return out.Flush()
}

// Headers reads the snapshots' headers among the documents. It returns when the last was taken, or zero, and the record of each class from one.
func Headers(documents []*manifest.Document) (takenAt time.Time, classes map[*manifest.Document]Class, err error) {
	headers := map[string]Header{}
	for _, d := range documents {
		if !d.IsSnapshotHeader() {
			continue
		}
		var h Header
		err := json.Unmarshal(d.JSON, &h)
		// The version comes first, since a later one need not decode.
		if h.Version != Version || d.APIVersion != manifest.SnapshotAPIVersion {
			return takenAt, nil, d.Errorf("version", "this Tenon reads snapshots of version %d only; use the release that wrote the file, or a later one", Version)
		}
		if err != nil {
			return takenAt, nil, d.Errorf("", "the header is damaged; take the snapshot again: %v", err)
		}
		takenAt, headers[d.Source.File] = h.TakenAt, h
	}
	classes = map[*manifest.Document]Class{}
	for _, document := range documents {
		for _, d := range []*manifest.Document{document, document.Replaces()} {
			if d != nil && d.Captured && d.Kind == awsv1.KindEC2NodeClass {
				if class, ok := headers[d.Source.File].Classes[d.Name]; ok {
					classes[d] = class
				}
			}
		}
	}
	return takenAt, classes, nil
}
