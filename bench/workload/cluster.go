package workload

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/manifest"
	"tenon.sh/tenon/internal/model"
)

// Cluster has no nodes yet, and one pending Pod for every replica of a workload.
type Cluster struct {
	Objects ingest.Objects
	// Types is what each pool's node class can launch.
	Types map[karpv1.NodeClassReference][]*model.InstanceType
}

// ReadCluster reads a workload file.
func ReadCluster(path string, types *catalog.Catalog) (*Cluster, error) {
	return decode(path, nil, types)
}

// Cluster decodes the list as a file would be, so that saving it changes nothing.
func (l List) Cluster(types *catalog.Catalog) (*Cluster, error) {
	text, err := l.JSON()
	if err != nil {
		return nil, err
	}
	return decode("-", bytes.NewReader(text), types)
}

func decode(path string, stdin io.Reader, types *catalog.Catalog) (*Cluster, error) {
	input, err := manifest.Read([]string{path}, stdin, manifest.DefaultLimits())
	if err != nil {
		return nil, err
	}
	c := &Cluster{Objects: input.Objects, Types: map[karpv1.NodeClassReference][]*model.InstanceType{}}
	if err := checkSupported(c.Objects); err != nil {
		return nil, err
	}
	for _, pool := range c.Objects.NodePools {
		ref := pool.Spec.Template.Spec.NodeClassRef
		if c.Types[ref], err = types.InstanceTypes(ref, classOf(input, ref)); err != nil {
			return nil, fmt.Errorf("NodePool %s: %w", pool.Name, err)
		}
	}
	for _, workload := range c.Objects.Workloads {
		c.Objects.Pods = append(c.Objects.Pods, podsOf(workload)...)
	}
	c.Objects.Workloads = nil
	return c, nil
}

// checkSupported refuses what only one of the two schedulers would be shown.
func checkSupported(objects ingest.Objects) error {
	claims := func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil }
	stateful := func(w ingest.Workload) bool {
		return len(w.ClaimTemplates) > 0 || slices.ContainsFunc(w.Template.Spec.Volumes, claims)
	}
	switch {
	case len(objects.NodePools) == 0 || len(objects.Workloads) == 0:
		return errors.New("a workload needs a NodePool and a Deployment")
	case len(objects.Nodes)+len(objects.NodeClaims)+len(objects.Pods)+len(objects.Namespaces) > 0:
		return errors.New("a workload starts from an empty cluster; leave out Nodes, NodeClaims, Pods and Namespaces")
	case slices.ContainsFunc(objects.Workloads, stateful):
		return errors.New("a workload cannot have persistent volumes")
	case slices.ContainsFunc(objects.NodePools, func(p *karpv1.NodePool) bool { return !objects.Features.Launches(p) }):
		return errors.New("a workload cannot have a NodePool that has replicas or is being deleted")
	}
	return nil
}

// classOf returns nil, which stands for the defaults, if the input lacks the class.
func classOf(input *manifest.Input, ref karpv1.NodeClassReference) client.Object {
	for _, document := range input.Documents {
		if document.Name == ref.Name && document.GroupVersionKind().GroupKind() == ref.GroupKind() {
			return document.Object
		}
	}
	return nil
}
