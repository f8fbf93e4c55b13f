package nodeclaim

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/optimistic"
)

// healthTries bounds the conflicts that one outcome is worth. The next one stores the verdict anyway.
const healthTries = 4

// histories holds each pool's latest outcomes. They are recorded here, not by
// the pool's reconciler, since a failed claim may be gone before that sees it.
type histories struct {
	sync.Mutex
	byPool map[string]*lifecycle.RegistrationHistory
}

// recordOutcome counts a claim towards its pool's NodeRegistrationHealthy, as a
// success if failure is empty. No claim is held up for the sake of that condition.
func (r *Reconciler) recordOutcome(ctx context.Context, claim *karpv1.NodeClaim, failure string) {
	r.histories.Lock()
	defer r.histories.Unlock()
	err := r.storeOutcome(ctx, r.Client, claim, failure)
	for try := 1; try < healthTries && apierrors.IsConflict(err); try++ {
		err = r.storeOutcome(ctx, r.Reader, claim, failure)
	}
	if client.IgnoreNotFound(err) != nil {
		r.Log.Warn("could not update the pool's registration health", "nodeclaim", claim.Name, "error", err)
	}
}

func (r *Reconciler) storeOutcome(ctx context.Context, reader client.Reader, claim *karpv1.NodeClaim, failure string) error {
	pool, err := index.PoolOf(ctx, reader, claim)
	if pool == nil {
		return err
	}
	if r.histories.byPool == nil {
		r.histories.byPool = map[string]*lifecycle.RegistrationHistory{}
	}
	if r.histories.byPool[pool.Name] == nil {
		r.histories.byPool[pool.Name] = &lifecycle.RegistrationHistory{}
	}
	stored := pool.DeepCopy()
	if !r.histories.byPool[pool.Name].Record(pool, claim, failure, r.Clock.Now()) {
		return nil
	}
	return r.Client.Status().Patch(ctx, pool, optimistic.Patch(stored))
}
