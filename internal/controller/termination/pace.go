package termination

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// pace holds the times of the last minute's voluntary evictions. A restart forgets them.
type pace struct {
	mu     sync.Mutex
	recent []time.Time
}

// take reports whether one more eviction keeps to the cap, of which 0 means none, and then counts it.
func (p *pace) take(perMinute int, now time.Time) bool {
	if perMinute == 0 {
		return true
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.recent = slices.DeleteFunc(p.recent, func(at time.Time) bool { return now.Sub(at) >= time.Minute })
	if len(p.recent) >= perMinute {
		return false
	}
	p.recent = append(p.recent, now)
	return true
}

// giveBack forgets an eviction that one PDB refused, or two.
func (p *pace) giveBack() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.recent = p.recent[:max(len(p.recent)-1, 0)]
}

// evictionsPerMinute goes by the flag if the annotation cannot be had. Package disruption tells of that.
func (r *Reconciler) evictionsPerMinute(ctx context.Context) int {
	var system corev1.Namespace
	_ = r.Client.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system)
	brakes, _ := r.Brakes.With(system.Annotations)
	return brakes.EvictionsPerMinute
}
