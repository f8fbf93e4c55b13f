package awsapi

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	batchWindow = 50 * time.Millisecond
	batchSize   = 500
)

// Batcher gathers the calls for single IDs that come close together into one request. It is safe for concurrent use.
type Batcher[T any] struct {
	// Call may leave IDs out of its answer.
	Call func(ctx context.Context, ids []string) (map[string]T, error)

	mu sync.Mutex
	// open has the awaited answers, by group and ID.
	open map[string]map[string]*answer[T]
}

type answer[T any] struct {
	done  chan struct{}
	value T
	err   error
}

// Do returns the zero value for an ID that was left out. IDs of different groups are never sent together.
func (b *Batcher[T]) Do(ctx context.Context, group, id string) (value T, err error) {
	b.mu.Lock()
	if b.open == nil {
		b.open = map[string]map[string]*answer[T]{}
	}
	if b.open[group] == nil {
		b.open[group] = map[string]*answer[T]{}
		// The request serves others too, and so outlives this caller.
		time.AfterFunc(batchWindow, func() { b.flush(context.WithoutCancel(ctx), group) })
	}
	if b.open[group][id] == nil {
		b.open[group][id] = &answer[T]{done: make(chan struct{})}
	}
	awaited := b.open[group][id]
	b.mu.Unlock()

	select {
	case <-awaited.done:
		return awaited.value, awaited.err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}

func (b *Batcher[T]) flush(ctx context.Context, group string) {
	b.mu.Lock()
	answers := b.open[group]
	delete(b.open, group)
	b.mu.Unlock()
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(answers)), batchSize) {
		b.send(ctx, ids, answers)
	}
}

// send halves a batch that one bad ID may have failed.
func (b *Batcher[T]) send(ctx context.Context, ids []string, answers map[string]*answer[T]) {
	values, err := b.Call(ctx, ids)
	if len(ids) > 1 && mayBeOneID(err) {
		b.send(ctx, ids[:len(ids)/2], answers)
		b.send(ctx, ids[len(ids)/2:], answers)
		return
	}
	for _, id := range ids {
		answers[id].value, answers[id].err = values[id], err
		close(answers[id].done)
	}
}

// mayBeOneID reports whether a single ID could have caused the error.
func mayBeOneID(err error) bool {
	return IsNotFound(err) || IsDenied(err) || Code(err) == "OperationNotPermitted" || Code(err) == "InvalidInstanceID.Malformed"
}
