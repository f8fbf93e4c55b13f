package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/bench/workload"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
)

const (
	scaleUp = iota
	scaleDown
	drift
	phases
)

const (
	bootDelay        = "2s"
	consolidateAfter = "30s"
	// keptShare is the part of its replicas that a Deployment keeps if it is scaled down.
	keptShare = 0.4
)

// A scenario is what every contender is put through.
type scenario struct {
	name        string
	lengths     [phases]time.Duration
	market      *market
	catalogPath string

	class *kwokv1alpha1.KWOKNodeClass
	pools []*karpv1.NodePool
	// apps are all the other objects.
	apps workload.List
	// shrunk are the Deployments that the second phase changes, as it leaves them.
	shrunk []*appsv1.Deployment
	demand [phases]demand
}

// demand is a phase's number of pods, and the hourly cost of planning them from an empty cluster.
type demand struct {
	pods      int
	freshCost model.Price
}

func (s *scenario) prepare(list workload.List, types *catalog.Catalog, seed uint64) error {
	cluster, err := list.Cluster(types)
	if err != nil {
		return err
	}
	if s.market, err = newMarket(cluster); err != nil {
		return err
	}
	if err := s.market.save(s.catalogPath); err != nil {
		return err
	}
	s.adopt(list)

	// The yardstick buys from the very file that the contenders are given.
	shared, err := catalog.Load(s.catalogPath)
	if err != nil {
		return err
	}
	if s.demand[scaleUp], err = s.planAfresh(s.apps, shared); err != nil {
		return err
	}
	var after workload.List
	after, s.shrunk = shrink(s.apps, seed)
	s.demand[scaleDown], err = s.planAfresh(after, shared)
	s.demand[drift] = s.demand[scaleDown]
	return err
}

// adopt moves the workload's pools to one KWOKNodeClass and the same disruption settings.
func (s *scenario) adopt(list workload.List) {
	s.class = &kwokv1alpha1.KWOKNodeClass{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	s.class.Spec.NodeRegistrationDelay = bootDelay
	for _, object := range list {
		switch object := object.(type) {
		case *awsv1.EC2NodeClass, *kwokv1alpha1.KWOKNodeClass:
		case *karpv1.NodePool:
			spec := &object.Spec.Template.Spec
			spec.NodeClassRef = karpv1.NodeClassReference{Group: kwokv1alpha1.Group, Kind: kwokv1alpha1.KindKWOKNodeClass, Name: s.class.Name}
			spec.Requirements = s.market.requirements[object.Name]
			object.Spec.Disruption = karpv1.Disruption{ConsolidateAfter: consolidateAfter, Budgets: []karpv1.Budget{{Nodes: "100%"}}}
			s.pools = append(s.pools, object)
		default:
			s.apps = append(s.apps, object)
		}
	}
}

// shrink scales down a random half of the Deployments, none to zero. It returns all the objects, and those.
func shrink(apps workload.List, seed uint64) (after workload.List, shrunk []*appsv1.Deployment) {
	var places []int
	for i, object := range apps {
		if _, ok := object.(*appsv1.Deployment); ok {
			places = append(places, i)
		}
	}
	rand.New(rand.NewPCG(seed, 1)).Shuffle(len(places), func(i, j int) { places[i], places[j] = places[j], places[i] })
	after = slices.Clone(apps)
	for _, i := range places[:(len(places)+1)/2] {
		deployment := apps[i].(*appsv1.Deployment).DeepCopy()
		replicas := ptr.Deref(deployment.Spec.Replicas, 1)
		deployment.Spec.Replicas = new(min(replicas, max(1, int32(math.Round(keptShare*float64(replicas))))))
		after[i], shrunk = deployment, append(shrunk, deployment)
	}
	return after, shrunk
}

func (s *scenario) planAfresh(apps workload.List, types *catalog.Catalog) (demand, error) {
	list := slices.Clone(apps)
	for _, pool := range s.pools {
		list = append(list, pool)
	}
	cluster, err := list.Cluster(types)
	if err != nil {
		return demand{}, err
	}
	snapshot, err := ingest.Snapshot(cluster.Objects, func(ref karpv1.NodeClassReference) ([]*model.InstanceType, error) {
		return cluster.Types[ref], nil
	})
	if err != nil {
		return demand{}, err
	}
	return demand{len(cluster.Objects.Pods), plan.Provision(snapshot, plan.Options{}).HourlyCost()}, nil
}
