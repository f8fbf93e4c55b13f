package state

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	karpv1alpha1 "tenon.sh/tenon/api/karpenter/v1alpha1"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/overlay"
)

// Catalogs holds what each node class can launch. A pool whose class is missing from it is left out.
type Catalogs map[karpv1.NodeClassReference][]*model.InstanceType

// View is a snapshot, with the pool objects that it was made from.
type View struct {
	*model.Snapshot
	NodePools map[string]*karpv1.NodePool
	// Paused are the pools that are left out because they are backing off.
	Paused  []PausedPool
	Buffers []ingest.Buffer
	// Overlays are all that there are, and Rejected says why some have no effect.
	Overlays []*karpv1alpha1.NodeOverlay
	Rejected map[string]overlay.Rejection
}

// PausedPool is a pool that launches nothing for now.
type PausedPool struct {
	*model.Pool
	Backoff model.Backoff
}

// recordKey changes whenever anything that a node's record is built from does.
type recordKey struct {
	node  *corev1.Node
	claim *karpv1.NodeClaim
	pods  uint64
	// typed tells a claim that was sized from a catalog from one that was not.
	typed bool
	// inGrace changes with time alone.
	inGrace bool
}

func (c *Cluster) usable(pool *karpv1.NodePool) bool {
	return c.extras.Launches(pool) && meta.IsStatusConditionTrue(pool.Status.Conditions, karpv1.ConditionReady)
}

// Classes lists the node classes that a snapshot needs catalogs for.
func (c *Cluster) Classes() []karpv1.NodeClassReference {
	c.mu.Lock()
	defer c.mu.Unlock()
	classes := map[karpv1.NodeClassReference]bool{}
	for _, pool := range c.pools {
		if c.usable(pool) {
			classes[pool.Spec.Template.Spec.NodeClassRef] = true
		}
	}
	for _, claim := range c.allClaims() {
		if claim.Status.ProviderID == "" {
			classes[claim.Spec.NodeClassRef] = true
		}
	}
	return slices.SortedFunc(maps.Keys(classes), func(a, b karpv1.NodeClassReference) int {
		return slices.Compare([]string{a.Group, a.Kind, a.Name}, []string{b.Group, b.Kind, b.Name})
	})
}

// Snapshot returns the cluster as it is now. Later events do not change it.
func (c *Cluster) Snapshot(catalogs Catalogs) View {
	devices := c.currentDevices()
	c.mu.Lock()
	// A node that initialized meanwhile must not seem to lack its devices. In a storm of changes the second look has to do.
	if devices != nil && c.extras.deviceChanges != c.devices.changes.Load() {
		c.mu.Unlock()
		devices = c.currentDevices()
		c.mu.Lock()
	}
	defer c.mu.Unlock()
	view := View{Snapshot: &model.Snapshot{Namespaces: model.Namespaces{}, Storage: c.storage.current(), Devices: devices}, NodePools: map[string]*karpv1.NodePool{}}
	overlays := c.addPools(&view, catalogs)
	c.extras.addTo(&view)
	for _, set := range c.daemonSets {
		if set.DeletionTimestamp == nil {
			view.DaemonSets = append(view.DaemonSets, ingest.DaemonSet(set, c.pods.daemon.Of(set)))
		}
	}
	for _, namespace := range c.namespaces {
		view.Namespaces[namespace.Name] = namespace.Labels
	}
	view.Nodes = c.nodeRecords(catalogs, overlays)
	view.Pending = append(c.pods.waiting(c.clock.Now()), ingest.Displaced(view.Nodes, slices.Collect(maps.Values(c.budgets)))...)
	view.Moving = ingest.Moving(view.Nodes)
	return view
}

func (c *Cluster) addPools(view *View, catalogs Catalogs) (overlays overlay.Set) {
	var all []*model.Pool
	for _, stored := range slices.SortedFunc(maps.Values(c.pools), func(a, b *karpv1.NodePool) int { return strings.Compare(a.Name, b.Name) }) {
		types, ok := catalogs[stored.Spec.Template.Spec.NodeClassRef]
		if !ok || !c.usable(stored) {
			continue
		}
		pool := ingest.Pool(stored, types)
		all = append(all, pool)
		if backoff := model.BackoffOf(stored); backoff.Pauses(c.clock.Now()) {
			view.Paused = append(view.Paused, PausedPool{pool, backoff})
		} else {
			ingest.AddPool(view.Snapshot, stored, pool)
			view.NodePools[pool.Name] = stored
		}
	}
	view.Overlays = ingest.All[*karpv1alpha1.NodeOverlay](c.extras.objects)
	overlays, view.Rejected = ingest.ApplyOverlays(c.extras.objects, all)
	return overlays
}

func (c *Cluster) allClaims() []*karpv1.NodeClaim {
	claims := slices.Collect(maps.Values(c.claims))
	for _, assumption := range c.assumed {
		claims = append(claims, assumption.Claim)
	}
	return claims
}

func (c *Cluster) nodeRecords(catalogs Catalogs, overlays overlay.Set) []*model.Node {
	machines := ingest.Pair(slices.Collect(maps.Values(c.nodes)), c.allClaims())
	nodes := make([]*model.Node, len(machines))
	records := make(map[recordKey]*model.Node, len(machines))
	now := c.clock.Now()
	for i, machine := range machines {
		key := recordKey{node: machine.Node, claim: machine.Claim}
		if machine.Node != nil {
			key.pods = c.pods.version(machine.Node.Name)
		}
		if claim := machine.Claim; claim != nil && claim.Status.ProviderID == "" {
			machine.Types, key.typed = catalogs[claim.Spec.NodeClassRef]
		}
		// A grace that is over does not come back.
		nodes[i] = c.records[key]
		if nodes[i] == nil && machine.Claim != nil && c.taints.InGrace(machine.Claim, now) {
			key.inGrace = true
			nodes[i] = c.records[key]
		}
		if nodes[i] == nil {
			machine.Taints, machine.InGrace = c.taints, key.inGrace
			if machine.Node != nil {
				machine.Pods = c.pods.on(machine.Node.Name)
			}
			if key.typed {
				machine.Types = overlays.Apply(machine.Types, machine.Claim.Labels)
			}
			nodes[i] = ingest.Node(machine)
		}
		records[key] = nodes[i]
	}
	c.records = records
	return nodes
}
