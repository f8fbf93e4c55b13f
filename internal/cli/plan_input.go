package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/manifest"
	"tenon.sh/tenon/internal/model"
)

// offlineCluster is a cluster as files describe it, with a catalog for its cloud.
type offlineCluster struct {
	input   *manifest.Input
	catalog *catalog.Catalog
	notes   []string
}

func readOfflineCluster(paths []string, stdin io.Reader, catalogPath string) (*offlineCluster, error) {
	return readOffline(manifest.Read, paths, stdin, catalogPath)
}

type manifestReader func([]string, io.Reader, manifest.Limits) (*manifest.Input, error)

func readOffline(read manifestReader, paths []string, stdin io.Reader, catalogPath string) (*offlineCluster, error) {
	c := &offlineCluster{}
	var loading errgroup.Group
	loading.Go(func() (err error) {
		c.catalog, err = catalog.Load(catalogPath)
		return err
	})
	input, err := read(paths, stdin, manifest.DefaultLimits())
	if err := errors.Join(err, loading.Wait()); err != nil {
		return nil, err
	}
	// Most likely the command before a pipe failed, which must not pass for a plan that costs nothing.
	if len(input.Documents) == 0 {
		return nil, errors.New("the input holds no Kubernetes objects")
	}
	c.input, c.notes = input, input.Notes
	return c, nil
}

func (c *offlineCluster) snapshot() (*model.Snapshot, error) {
	objects := c.input.Objects
	var err error
	if objects.NodePools, err = c.servedPools(); err != nil {
		return nil, err
	}
	c.noteAbsentNodes()
	return ingest.Snapshot(objects, func(ref karpv1.NodeClassReference) ([]*model.InstanceType, error) {
		types, err := c.instanceTypes(ref)
		if errors.Is(err, catalog.ErrUnknownKind) {
			return nil, nil // another autoscaler's claim
		}
		return types, err
	})
}

// servedPools leaves out, as the controller does, the pools of other clouds.
// If that is all of them, the input is at fault.
func (c *offlineCluster) servedPools() ([]*karpv1.NodePool, error) {
	var served []*karpv1.NodePool
	var foreign []error
	for _, document := range c.input.Documents {
		pool, ok := document.Object.(*karpv1.NodePool)
		if !ok {
			continue
		}
		types, err := c.instanceTypes(pool.Spec.Template.Spec.NodeClassRef)
		if errors.Is(err, catalog.ErrUnknownKind) {
			foreign = append(foreign, document.Errorf("spec.template.spec.nodeClassRef", "%v", err))
			continue
		}
		if err := cmp.Or(err, validatePool(document, pool)); err != nil {
			return nil, err
		}
		served = append(served, pool)
		c.noteIdleSettings(pool, types)
		c.noteUserData(pool)
		if !ingest.Launches(pool) {
			c.note("NodePool %s launches no nodes for pods, since it has replicas or is being deleted", pool.Name)
		}
	}
	if len(served) == 0 && len(foreign) > 0 {
		return nil, errors.Join(foreign...)
	}
	for _, err := range foreign {
		c.note("%v; the pool is left out", err)
	}
	if len(served) == 0 {
		c.note("the input has no NodePool, so no node can be launched; add one with another -f")
	}
	return served, nil
}

func validatePool(document *manifest.Document, pool *karpv1.NodePool) error {
	if err := lifecycle.ValidatePool(pool); err != nil {
		return placeIn(document, err)
	}
	return nil
}

// placeIn adds the file and line to an error that begins with a field of the document.
func placeIn(document *manifest.Document, err error) error {
	message := strings.TrimPrefix(err.Error(), document.Kind+" "+document.Name+": ")
	if field, problem, _ := strings.Cut(message, ": "); !strings.Contains(field, " ") && problem != "" {
		return document.Errorf(field, "%s", problem)
	}
	return document.Errorf("spec", "%s", message)
}

// classDocument returns nil if the input lacks the class.
func (c *offlineCluster) classDocument(ref karpv1.NodeClassReference) *manifest.Document {
	for _, document := range c.input.Documents {
		if document.Object != nil && document.Name == ref.Name && document.GroupVersionKind().GroupKind() == ref.GroupKind() {
			return document
		}
	}
	return nil
}

func (c *offlineCluster) instanceTypes(ref karpv1.NodeClassReference) ([]*model.InstanceType, error) {
	if class := c.classDocument(ref); class != nil {
		types, err := c.catalog.InstanceTypes(ref, class.Object)
		if err != nil {
			return nil, placeIn(class, err)
		}
		return types, nil
	}
	types, err := c.catalog.InstanceTypes(ref, nil)
	if err == nil {
		c.note("%s %s is not in the input, so its defaults are assumed", ref.Kind, ref.Name)
	}
	return types, err
}

// noteAbsentNodes tells of a dump whose Pods came without their Nodes.
func (c *offlineCluster) noteAbsentNodes() {
	present := map[string]bool{"": true}
	for _, node := range c.input.Objects.Nodes {
		present[node.Name] = true
	}
	strays := 0
	for _, pod := range c.input.Objects.Pods {
		if !present[pod.Spec.NodeName] && !ingest.Finished(pod) {
			strays++
		}
	}
	if strays > 0 {
		c.note("left out %s bound to nodes that are not in the input; add the Nodes to count their room", countOf(strays, "pod"))
	}
}

func (c *offlineCluster) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(c.notes, note) {
		c.notes = append(c.notes, note)
	}
}
