// Package offline is a cluster as it was read once, from files, a snapshot or an API server, with no controller at
// work on it. The commands that only look, and shadow mode, ask their questions here.
package offline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/manifest"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/snapshot"
)

// Cluster is a cluster's objects, with a catalog for its cloud. It is not safe for concurrent use.
type Cluster struct {
	Input   *manifest.Input
	Catalog *catalog.Catalog
	// Cloud, if set, answers in the catalog's place. It returns nothing for a class that cannot launch.
	Cloud ingest.Catalog
	// Now is when the objects were read, or their snapshot taken.
	Now   time.Time
	Notes []string

	// recorded is what snapshots say of their classes' user data.
	recorded map[*manifest.Document]snapshot.Class
	types    map[karpv1.NodeClassReference][]*model.InstanceType
}

// Read reads the sources, and the catalog from its file or, with an empty path, the built-in one.
func Read(sources manifest.Sources, catalogPath string, now time.Time) (*Cluster, error) {
	var types *catalog.Catalog
	var loading errgroup.Group
	loading.Go(func() (err error) {
		types, err = catalog.Load(catalogPath)
		return err
	})
	input, err := sources.Read(manifest.DefaultLimits())
	if err := errors.Join(err, loading.Wait()); err != nil {
		return nil, err
	}
	// Most likely the command before a pipe failed, which must not pass for a plan that costs nothing.
	if len(input.Documents)+len(input.Problems) == 0 {
		return nil, errors.New("the input holds no Kubernetes objects")
	}
	return New(input, types, now)
}

// New returns the cluster of an input that has been read.
func New(input *manifest.Input, types *catalog.Catalog, now time.Time) (*Cluster, error) {
	taken, recorded, err := snapshot.Headers(input.Documents)
	return &Cluster{
		Input: input, Catalog: types, Now: cmp.Or(taken, now), Notes: input.Notes,
		recorded: recorded, types: map[karpv1.NodeClassReference][]*model.InstanceType{},
	}, err
}

// Snapshot returns the planner's view.
func (c *Cluster) Snapshot() (*model.Snapshot, error) {
	pools, err := c.servedPools()
	if err != nil {
		return nil, err
	}
	c.noteAbsentNodes()
	snapshot, err := c.SnapshotWith(pools)
	if err == nil {
		c.noteExtras(snapshot)
	}
	return snapshot, err
}

// SnapshotWith returns the planner's view were these the only pools.
func (c *Cluster) SnapshotWith(pools []*karpv1.NodePool) (*model.Snapshot, error) {
	objects := c.Input.Objects
	objects.NodePools = pools
	return ingest.Snapshot(objects, func(ref karpv1.NodeClassReference) ([]*model.InstanceType, error) {
		types, err := c.InstanceTypes(ref)
		// The claim is another autoscaler's, or its class's fault has been noted.
		if class := c.ClassDocument(ref); errors.Is(err, catalog.ErrUnknownKind) || class != nil && class.Captured {
			return types, nil
		}
		return types, err
	})
}

// Pool returns nil if there is none of that name.
func (c *Cluster) Pool(name string) *karpv1.NodePool {
	pools := c.Input.Objects.NodePools
	if i := slices.IndexFunc(pools, func(pool *karpv1.NodePool) bool { return pool.Name == name }); i >= 0 {
		return pools[i]
	}
	return nil
}

// servedPools leaves out, as the controller does, the pools of other clouds.
// If that is all of them, the input is at fault.
func (c *Cluster) servedPools() ([]*karpv1.NodePool, error) {
	var served []*karpv1.NodePool
	var foreign []error
	for _, document := range c.Input.Documents {
		pool, ok := document.Object.(*karpv1.NodePool)
		if !ok {
			continue
		}
		types, err := c.InstanceTypes(pool.Spec.Template.Spec.NodeClassRef)
		if errors.Is(err, catalog.ErrUnknownKind) {
			foreign = append(foreign, document.Errorf("spec.template.spec.nodeClassRef", "%v", err))
			continue
		}
		if err := cmp.Or(err, ValidatePool(document, pool)); err != nil {
			// A file can be mended, but a cluster is as it is.
			if !document.Captured {
				return nil, err
			}
			c.Note("%v; NodePool %s launches nothing", err, pool.Name)
			continue
		}
		served = append(served, pool)
		c.noteIdleSettings(pool, types)
		c.NoteUserData(pool)
		if pool.DeletionTimestamp != nil {
			c.Note("NodePool %s launches no nodes, since it is being deleted", pool.Name)
		} else if !c.Input.Objects.Features.Launches(pool) {
			c.Note("NodePool %s has replicas, and launches nothing without --feature-gates StaticCapacity=true", pool.Name)
		}
	}
	if len(served) == 0 && len(foreign) > 0 {
		return nil, errors.Join(foreign...)
	}
	for _, err := range foreign {
		c.Note("%v; the pool is left out", err)
	}
	if len(served) == 0 {
		c.Note("the input has no NodePool, so no node can be launched; add one with another -f")
	}
	return served, nil
}

// ValidatePool is lifecycle's, with the place of the fault.
func ValidatePool(document *manifest.Document, pool *karpv1.NodePool) error {
	if err := lifecycle.ValidatePool(pool); err != nil {
		return PlaceIn(document, err)
	}
	return nil
}

// PlaceIn adds the file and line to an error that begins with a field of the document.
func PlaceIn(document *manifest.Document, err error) error {
	message := strings.TrimPrefix(err.Error(), document.Kind+" "+document.Name+": ")
	if field, problem, _ := strings.Cut(message, ": "); !strings.Contains(field, " ") && problem != "" {
		return document.Errorf(field, "%s", problem)
	}
	return document.Errorf("spec", "%s", message)
}

// Note adds to the notes, once.
func (c *Cluster) Note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(c.Notes, note) {
		c.Notes = append(c.Notes, note)
	}
}
