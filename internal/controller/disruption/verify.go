package disruption

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/lifecycle"
)

// An inquiry asks the costly questions that many nodes share: each at most once, and only if it comes up.
type inquiry struct {
	needed func() (sets.Set[string], error)
	pdbs   pdbSource
	holds  holds
}

type pdbSource func() ([]policyv1.PodDisruptionBudget, error)

func (r *Reconciler) newInquiry(ctx context.Context, view *view) *inquiry {
	return &inquiry{
		holds: view.holds,
		pdbs:  lazyPDBs(ctx, r.Reader),
		needed: sync.OnceValues(func() (sets.Set[string], error) {
			needed, err := r.NeededClaims(ctx)
			if err != nil {
				return nil, fmt.Errorf("finding the nodes that pending pods wait for: %w", err)
			}
			return needed, nil
		}),
	}
}

func lazyPDBs(ctx context.Context, reader client.Reader) pdbSource {
	return sync.OnceValues(func() ([]policyv1.PodDisruptionBudget, error) {
		var list policyv1.PodDisruptionBudgetList
		if err := reader.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("listing PodDisruptionBudgets: %w", err)
		}
		return list.Items, nil
	})
}

// objection says why a node must not be removed as empty, or returns "" if it
// may be. It reads the pool, the PDBs and, last of all, the pods from the API server.
func (r *Reconciler) objection(ctx context.Context, claim *karpv1.NodeClaim, node *corev1.Node, ask *inquiry) (string, error) {
	if ask.holds.empty != "" {
		return ask.holds.empty, nil
	}
	needed, err := ask.needed()
	if err != nil {
		return "", err
	}
	if needed.Has(claim.Name) {
		return "a pending pod is waiting for the node", nil
	}
	pool, err := index.PoolOf(ctx, r.Reader, claim)
	if err != nil {
		return "", err
	}
	pods, err := index.PodsOn(ctx, r.Reader, node.Name)
	if err != nil {
		return "", err
	}
	if !lifecycle.IsEmpty(pods) {
		return "the node is no longer empty", nil
	}
	_, activity, err := r.observePods(ctx, claim)
	if err != nil {
		return "", err
	}
	if at, ok := lifecycle.RemovableAt(pool, claim, activity.LastEvent); !ok || r.Clock.Now().Before(at) {
		return "the node has not been left alone for its pool's consolidateAfter", nil
	}
	return r.blocker(node, pods, ask.pdbs)
}

func (r *Reconciler) blocker(node *corev1.Node, pods []corev1.Pod, source pdbSource) (blocker string, err error) {
	var pdbs []policyv1.PodDisruptionBudget
	if len(pods) > 0 {
		if pdbs, err = source(); err != nil {
			return "", err
		}
	}
	return lifecycle.DisruptionBlocker(node, pods, pdbs, r.Clock.Now()), nil
}
