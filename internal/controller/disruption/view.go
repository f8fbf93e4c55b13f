package disruption

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
)

// A view is the cluster as the cache has it, in order of name. It says where to
// look; no write rests on it alone. Its objects are the cache's own and must not be changed.
type view struct {
	// empty counts the nodes that this pass has found fit to go as empty, budgets aside.
	empty        int
	pools        []*karpv1.NodePool
	claims       []*karpv1.NodeClaim
	claimsByPool map[string][]*karpv1.NodeClaim
	nodesByID    map[string]*corev1.Node
	holds        holds
}

func (r *Reconciler) cachedView(ctx context.Context) (*view, error) {
	var (
		pools  karpv1.NodePoolList
		claims karpv1.NodeClaimList
		nodes  corev1.NodeList
	)
	for _, list := range []client.ObjectList{&pools, &claims, &nodes} {
		if err := r.Client.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("listing %T: %w", list, err)
		}
	}
	v := &view{pools: byName(pools.Items), claimsByPool: map[string][]*karpv1.NodeClaim{}, nodesByID: map[string]*corev1.Node{}}
	for _, claim := range byName(claims.Items) {
		if cloud.Serves(r.Provider, claim.Spec.NodeClassRef) {
			pool := claim.Labels[karpv1.LabelNodePool]
			v.claims, v.claimsByPool[pool] = append(v.claims, claim), append(v.claimsByPool[pool], claim)
		}
	}
	all := byName(nodes.Items)
	for _, node := range all {
		// Of two Nodes for one instance, the registered one is the claim's.
		if id := node.Spec.ProviderID; id != "" && (v.nodesByID[id] == nil || node.Labels[karpv1.LabelRegistered] == "true") {
			v.nodesByID[id] = node
		}
	}
	var err error
	v.holds, err = r.holdsOn(ctx, all)
	return v, err
}

// leads names the moves that have a member which is not yet being deleted.
func (v *view) leads() []string {
	leads := sets.New[string]()
	for _, claim := range v.claims {
		if lead := model.MoveOf(claim.Annotations); lead != "" && claim.DeletionTimestamp == nil {
			leads.Insert(lead)
		}
	}
	return sets.List(leads)
}

// claimNamed returns nil if there is none.
func (v *view) claimNamed(name string) *karpv1.NodeClaim {
	if i, found := slices.BinarySearchFunc(v.claims, name, func(c *karpv1.NodeClaim, name string) int { return cmp.Compare(c.Name, name) }); found {
		return v.claims[i]
	}
	return nil
}

// nodeOf returns nil if the claim has no node.
func (v *view) nodeOf(claim *karpv1.NodeClaim) *corev1.Node {
	return v.nodesByID[claim.Status.ProviderID]
}

func (v *view) census(claims []*karpv1.NodeClaim) (census lifecycle.PoolCensus) {
	for _, claim := range claims {
		census.Count(claim, v.nodeOf(claim))
	}
	return census
}

func byName[T any, P interface {
	*T
	client.Object
}](items []T) []P {
	objects := make([]P, len(items))
	for i := range items {
		objects[i] = &items[i]
	}
	slices.SortFunc(objects, func(a, b P) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return objects
}
