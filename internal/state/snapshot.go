package state

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
)

// Catalogs holds what each node class can launch. A pool whose class is missing from it is left out.
type Catalogs map[karpv1.NodeClassReference][]*model.InstanceType

// View is a snapshot, with the pool objects that it was made from.
type View struct {
	*model.Snapshot
	NodePools map[string]*karpv1.NodePool
	// Paused are the pools that are left out because they are backing off.
	Paused []PausedPool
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

func usable(pool *karpv1.NodePool) bool {
	return ingest.Launches(pool) && meta.IsStatusConditionTrue(pool.Status.Conditions, karpv1.ConditionReady)
}

// Classes lists the node classes that a snapshot needs catalogs for.
func (c *Cluster) Classes() []karpv1.NodeClassReference {
	c.mu.Lock()
	defer c.mu.Unlock()
	classes := map[karpv1.NodeClassReference]bool{}
	for _, pool := range c.pools {
		if usable(pool) {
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
	c.mu.Lock()
	defer c.mu.Unlock()
	view := View{Snapshot: &model.Snapshot{Namespaces: model.Namespaces{}, Storage: c.storage.current()}, NodePools: map[string]*karpv1.NodePool{}}
	for _, pool := range c.pools {
		types, ok := catalogs[pool.Spec.Template.Spec.NodeClassRef]
		if !ok || !usable(pool) {
			continue
		}
		if backoff := model.BackoffOf(pool); backoff.Pauses(c.clock.Now()) {
			view.Paused = append(view.Paused, PausedPool{ingest.Pool(pool, types), backoff})
		} else {
			view.Pools = append(view.Pools, ingest.Pool(pool, types))
			view.NodePools[pool.Name] = pool
		}
	}
	slices.SortFunc(view.Paused, func(a, b PausedPool) int { return strings.Compare(a.Name, b.Name) })
	for _, set := range c.daemonSets {
		if set.DeletionTimestamp == nil {
			view.DaemonSets = append(view.DaemonSets, ingest.DaemonSet(set, c.pods.daemon.Of(set)))
		}
	}
	for _, namespace := range c.namespaces {
		view.Namespaces[namespace.Name] = namespace.Labels
	}
	view.Nodes = c.nodeRecords(catalogs)
	view.Pending = append(c.pods.waiting(c.clock.Now()), ingest.Displaced(view.Nodes, slices.Collect(maps.Values(c.budgets)))...)
	view.Moving = ingest.Moving(view.Nodes)
	return view
}

func (c *Cluster) allClaims() []*karpv1.NodeClaim {
	claims := slices.Collect(maps.Values(c.claims))
	for _, assumption := range c.assumed {
		claims = append(claims, assumption.Claim)
	}
	return claims
}

func (c *Cluster) nodeRecords(catalogs Catalogs) []*model.Node {
	machines := ingest.Pair(slices.Collect(maps.Values(c.nodes)), c.allClaims())
	nodes := make([]*model.Node, len(machines))
	records := make(map[recordKey]*model.Node, len(machines))
	now := c.clock.Now()
	for i, machine := range machines {
		machine.Taints, machine.InGrace = c.taints, machine.Claim != nil && c.taints.InGrace(machine.Claim, now)
		key := recordKey{node: machine.Node, claim: machine.Claim, inGrace: machine.InGrace}
		if machine.Node != nil {
			key.pods = c.pods.version(machine.Node.Name)
		}
		if claim := machine.Claim; claim != nil && claim.Status.ProviderID == "" {
			machine.Types, key.typed = catalogs[claim.Spec.NodeClassRef]
		}
		if nodes[i] = c.records[key]; nodes[i] == nil {
			if machine.Node != nil {
				machine.Pods = c.pods.on(machine.Node.Name)
			}
			nodes[i] = ingest.Node(machine)
		}
		records[key] = nodes[i]
	}
	c.records = records
	return nodes
}
