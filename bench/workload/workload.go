// Package workload makes the benchmarks' inputs from a seed, and turns them, or
// files of the same form, into the objects that a cluster would hold.
package workload

import (
	"math/rand/v2"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// Generator makes one workload.
type Generator struct {
	Name string
	// Pods is the exact number of replicas, whatever the seed.
	Pods int

	pools []*karpv1.NodePool
	apps  func(random *rand.Rand, pods int) []app
}

// Generators returns every built-in workload, smallest first.
func Generators() []Generator {
	general := []*karpv1.NodePool{generalPool()}
	return []Generator{
		{"web-60", 60, general, web},
		{"web-600", 600, general, web},
		{"batch-3k", 3_000, general, batch},
		{"web-5k", 5_000, general, web},
		{"capped-5k", 5_000, []*karpv1.NodePool{cappedPool()}, web},
		{"diverse-5k", 5_000, general, diverse},
		{"unique-5k", 5_000, general, unique},
		{"gpu-8k", 8_000, []*karpv1.NodePool{generalPool(), gpuPool()}, training},
		{"diverse-20k", 20_000, general, diverse},
		{"web-50k", 50_000, general, web},
		{"web-150k", 150_000, general, web},
	}
}

// Wide is the pods of web-5k in a pool so small that any plan has over 500 nodes. It loads a controller, not a planner.
func Wide() Generator { return Generator{"wide-5k", 5_000, []*karpv1.NodePool{tinyPool()}, web} }

// Generate returns the workload's NodePools, DaemonSets and Deployments.
func (g Generator) Generate(seed uint64) List {
	var list List
	for _, pool := range g.pools {
		list = append(list, pool.DeepCopy())
	}
	for _, daemon := range daemons() {
		list = append(list, daemon.daemonSet())
	}
	// The name is left out of the seed, so that capped-5k has the very pods of web-5k.
	for _, app := range g.apps(rand.New(rand.NewPCG(seed, 0)), g.Pods) {
		list = append(list, app.deployment())
	}
	return list
}
