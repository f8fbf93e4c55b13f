// Package peer runs Karpenter's scheduler, as a library, on the inputs that Tenon gets.
package peer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	upstream "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/operator/options"
	"sigs.k8s.io/karpenter/pkg/utils/daemonset"
	"sigs.k8s.io/karpenter/pkg/utils/nodepool"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/bench/workload"
)

// Workers is how many goroutines Karpenter's scheduler tries nodes with.
const Workers = 2

// Problem is a cluster in Karpenter's terms, with all that its controller would have ready before a pass.
type Problem struct {
	pools   []*upstream.NodePool
	types   map[string][]*cloudprovider.InstanceType
	daemons []*corev1.Pod
	pods    []*corev1.Pod
	client  client.Client
	state   *state.Cluster
}

// Translate prepares a cluster for Solve. See InstanceTypes for its effect on Karpenter's globals.
func Translate(cluster *workload.Cluster) (*Problem, error) {
	p := &Problem{types: map[string][]*cloudprovider.InstanceType{}, pods: cluster.Objects.Pods, client: fake.NewFakeClient()}
	p.state = state.NewCluster(clock.RealClock{}, p.client, nil)
	classes := map[karpv1.NodeClassReference][]*cloudprovider.InstanceType{}
	for ref, types := range cluster.Types {
		classes[ref] = InstanceTypes(types)
	}
	for _, pool := range cluster.Objects.NodePools {
		translated, err := translatePool(pool)
		if err != nil {
			return nil, fmt.Errorf("NodePool %s: %w", pool.Name, err)
		}
		p.pools = append(p.pools, translated)
		p.types[pool.Name] = classes[pool.Spec.Template.Spec.NodeClassRef]
	}
	nodepool.OrderByWeight(p.pools)
	for _, set := range cluster.Objects.DaemonSets {
		p.daemons = append(p.daemons, daemonset.PodForDaemonSet(set.DeepCopy()))
	}
	return p, nil
}

// translatePool goes through JSON, which is all that the two Go types have in common.
func translatePool(pool *karpv1.NodePool) (*upstream.NodePool, error) {
	text, err := json.Marshal(pool)
	if err != nil {
		return nil, err
	}
	translated := &upstream.NodePool{}
	return translated, json.Unmarshal(text, translated)
}

// Solve makes one scheduling pass. At the context's deadline it returns what it
// has planned so far, though set-up that is under way runs on in the background.
func (p *Problem) Solve(ctx context.Context) (*Plan, error) {
	ctx = options.ToContext(logr.NewContext(ctx, logr.Discard()), &options.Options{IgnoreDRARequests: true})

	// Set-up heeds no deadline, and can itself outlast one.
	var scheduler *scheduling.Scheduler
	ready := make(chan error, 1)
	go func() {
		var err error
		scheduler, err = p.newScheduler(ctx)
		ready <- err
	}()
	var results scheduling.Results
	var err error
	select {
	case <-ctx.Done():
		err = ctx.Err()
	case err = <-ready:
		if err == nil {
			results, err = scheduler.Solve(ctx, p.pods)
		}
	}
	stopped := errors.Is(err, context.DeadlineExceeded)
	if err != nil && !stopped {
		return nil, err
	}
	return &Plan{Stopped: stopped, claims: results.NewNodeClaims}, nil
}

func (p *Problem) newScheduler(ctx context.Context) (*scheduling.Scheduler, error) {
	workers := scheduling.NumConcurrentReconciles(Workers)
	topology, err := scheduling.NewTopology(ctx, p.client, p.state, nil, p.pools, p.types, p.pods, workers)
	if err != nil {
		return nil, err
	}
	return scheduling.NewScheduler(ctx, p.client, p.pools, p.state, nil, topology, p.types, p.daemons,
		noEvents{}, clock.RealClock{}, nil, nil, workers), nil
}

type noEvents struct{}

func (noEvents) Publish(...events.Event) {}
