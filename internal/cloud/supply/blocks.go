package supply

import (
	"maps"
	"sync"
	"time"

	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/model"
)

// BlockDuration is how long an offering stays out of plans after it had no capacity.
const BlockDuration = 3 * time.Minute

// anyClass is the scope of a shortage that is the cloud's own.
const anyClass = ""

type blockKey struct {
	// scope is a class's spec digest, or anyClass.
	scope    string
	offering cloud.OfferingID
}

// blocks are kept in memory only: a restart costs one more refused launch.
type blocks struct {
	mu    sync.Mutex
	until map[blockKey]time.Time
}

func (b *blocks) add(scope string, offerings []cloud.OfferingID, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.until == nil {
		b.until = map[blockKey]time.Time{}
	}
	for _, offering := range offerings {
		b.until[blockKey{scope, offering}] = now.Add(BlockDuration)
	}
}

// mark returns the types with their blocked offerings Unavailable. It copies what it changes.
func (b *blocks) mark(types []*model.InstanceType, scope string, now time.Time) []*model.InstanceType {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.until, func(_ blockKey, until time.Time) bool { return !now.Before(until) })
	if len(b.until) == 0 {
		return types
	}
	return model.WithUnavailable(types, func(choice model.Choice) bool {
		id := cloud.IDOf(choice)
		return !b.until[blockKey{anyClass, id}].IsZero() || !b.until[blockKey{scope, id}].IsZero()
	})
}
