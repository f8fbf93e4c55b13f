package simulation

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/operator"
	"tenon.sh/tenon/internal/taint"
)

const (
	keyDedicated  = "example.com/dedicated"
	keyAgent      = "example.com/agent-not-ready"
	keyUndeclared = "example.com/undeclared"
	labelApp      = "app"
	className     = "default"
	maxReplicas   = 4
	gibibyte      = 1 << 30
)

// scenario is what a world starts with.
type scenario struct {
	policy  operator.Policy
	zones   []string
	types   []*model.InstanceType
	pools   []*karpv1.NodePool
	apps    []*appsv1.ReplicaSet
	daemons []*appsv1.DaemonSet
	pdbs    []*policyv1.PodDisruptionBudget
	// bareKubelets join with the unregistered taint alone, and leave the pool's taints and labels to Tenon.
	bareKubelets bool
}

func newScenario(t *timeline) scenario {
	s := scenario{zones: []string{"a", "b", "c"}[:1+t.random.IntN(3)], bareKubelets: t.oneIn(2)}
	// The time-outs are short, so that runs are.
	s.policy = operator.Policy{
		BatchIdle: time.Second, BatchMax: 10 * time.Second,
		Timeouts:     lifecycle.Timeouts{Launch: time.Minute, Registration: 90 * time.Second, Initialization: time.Minute},
		Taints:       taint.Policy{Grace: 30 * time.Second},
		Reservations: !t.oneIn(4), ReservationTimeout: 45 * time.Second,
		RequireUnregisteredTaint: t.oneIn(2),
	}
	for _, cores := range []int64{2, 4, 8}[:1+t.random.IntN(3)] {
		s.types = append(s.types, newType(t, cores, s.zones))
	}
	for i := range 1 + t.random.IntN(2) {
		s.pools = append(s.pools, newPool(t, fmt.Sprint("pool", i)))
	}
	for i := range 1 + t.random.IntN(3) {
		s.apps = append(s.apps, s.newApp(t, fmt.Sprint("app", i)))
		s.guard(t, s.apps[i])
	}
	for i := range t.random.IntN(3) {
		s.daemons = append(s.daemons, newDaemon(t, fmt.Sprint("daemon", i)))
	}
	return s
}

func newType(t *timeline, cores int64, zones []string) *model.InstanceType {
	name := fmt.Sprint("cores-", cores)
	it := &model.InstanceType{
		Name:        name,
		Labels:      map[string]string{corev1.LabelInstanceTypeStable: name, corev1.LabelArchStable: "amd64", corev1.LabelOSStable: "linux"},
		Capacity:    model.Resources{corev1.ResourceCPU: cores * 1000, corev1.ResourceMemory: cores * 2 * gibibyte, corev1.ResourcePods: 8},
		Allocatable: model.Resources{corev1.ResourceCPU: cores*1000 - 100, corev1.ResourceMemory: cores*2*gibibyte - gibibyte/2, corev1.ResourcePods: 8},
	}
	for _, zone := range zones {
		it.Offerings = append(it.Offerings, model.Offering{
			Zone: zone, CapacityType: "on-demand", Price: model.PriceOf(float64(cores) * (0.04 + t.random.Float64()/100)),
			Labels: map[string]string{corev1.LabelTopologyZone: zone, karpv1.LabelCapacityType: "on-demand"},
		})
	}
	return it
}

func newPool(t *timeline, name string) *karpv1.NodePool {
	pool := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: name}}
	pool.Spec.Disruption = karpv1.Disruption{
		ConsolidationPolicy: pick(t, []karpv1.ConsolidationPolicy{
			karpv1.ConsolidationPolicyWhenEmpty, karpv1.ConsolidationPolicyWhenEmptyOrUnderutilized, karpv1.ConsolidationPolicyBalanced,
		}),
		ConsolidateAfter: pick(t, []karpv1.Duration{"0s", "10s", "30s"}),
		Budgets:          []karpv1.Budget{{Nodes: pick(t, []string{"1", "2", "100%"})}},
	}
	spec := &pool.Spec.Template.Spec
	spec.NodeClassRef = karpv1.NodeClassReference{Group: kwokv1alpha1.Group, Kind: kwokv1alpha1.KindKWOKNodeClass, Name: className}
	spec.ExpireAfter = "Never"
	if t.oneIn(3) {
		spec.Taints = []corev1.Taint{{Key: keyDedicated, Value: name, Effect: corev1.TaintEffectNoSchedule}}
	}
	if t.oneIn(2) {
		spec.StartupTaints = []corev1.Taint{{Key: keyAgent, Effect: corev1.TaintEffectNoSchedule}}
	}
	if t.oneIn(2) {
		pool.Spec.Weight = new(1 + t.random.Int32N(3))
	}
	switch t.random.IntN(4) {
	case 0:
		pool.Spec.Limits = model.Resources{corev1.ResourceCPU: 2000 * (1 + t.random.Int64N(6))}.List()
	case 1:
		pool.Spec.Limits = model.Resources{model.ResourceNodes: 1 + t.random.Int64N(3)}.List()
	}
	return pool
}

func newTemplate(name string, requests model.Resources) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{labelApp: name}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Resources: corev1.ResourceRequirements{Requests: requests.List()}}}},
	}
}

func (s *scenario) newApp(t *timeline, name string) *appsv1.ReplicaSet {
	app := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}}
	app.Spec.Replicas = new(1 + t.random.Int32N(maxReplicas))
	app.Spec.Template = newTemplate(name, model.Resources{
		corev1.ResourceCPU:    pick(t, []int64{250, 500, 900, 1500, 3000}),
		corev1.ResourceMemory: pick(t, []int64{1, 2, 6}) * gibibyte / 2,
	})
	spec, peers := &app.Spec.Template.Spec, &metav1.LabelSelector{MatchLabels: app.Spec.Template.Labels}
	if !t.oneIn(4) {
		spec.Tolerations = []corev1.Toleration{{Key: keyDedicated, Operator: corev1.TolerationOpExists}}
	}
	switch t.random.IntN(7) {
	case 0:
		spec.NodeSelector = map[string]string{corev1.LabelTopologyZone: pick(t, s.zones)}
	case 1:
		spec.NodeSelector = map[string]string{karpv1.LabelNodePool: pick(t, s.pools).Name}
	case 2:
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: peers,
		}}
	case 3:
		spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: peers}},
		}}
	}
	return app
}

// guard may protect an app's pods, or give them a PDB.
func (s *scenario) guard(t *timeline, app *appsv1.ReplicaSet) {
	switch t.random.IntN(6) {
	case 0:
		app.Spec.Template.Annotations = map[string]string{karpv1.AnnotationDoNotDisrupt: "true"}
	case 1, 2:
		s.pdbs = append(s.pdbs, &policyv1.PodDisruptionBudget{ObjectMeta: *app.ObjectMeta.DeepCopy(), Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable: new(intstr.FromInt32(1 + t.random.Int32N(2))), Selector: &metav1.LabelSelector{MatchLabels: app.Spec.Template.Labels},
		}})
	}
}

func newDaemon(t *timeline, name string) *appsv1.DaemonSet {
	daemon := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}}
	daemon.Spec.Template = newTemplate(name, model.Resources{corev1.ResourceCPU: pick(t, []int64{100, 200})})
	daemon.Spec.Template.Spec.Tolerations = pick(t, [][]corev1.Toleration{
		{{Operator: corev1.TolerationOpExists}},
		{{Key: keyDedicated, Operator: corev1.TolerationOpExists}},
		nil,
	})
	return daemon
}

func (s *scenario) install(api *server) {
	api.timeline.tracef("reservations: %t; bare kubelets: %t; zones: %v", s.policy.Reservations, s.bareKubelets, s.zones)
	api.create(byPerson, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceDefault}})
	class := &kwokv1alpha1.KWOKNodeClass{ObjectMeta: metav1.ObjectMeta{Name: className}}
	class.Status.Conditions = []metav1.Condition{{Type: karpv1.ConditionReady, Status: metav1.ConditionTrue}}
	api.create(byPerson, class)
	for _, pool := range s.pools {
		api.create(byPerson, pool)
	}
	for _, daemon := range s.daemons {
		api.create(byPerson, daemon)
	}
	for _, pdb := range s.pdbs {
		api.create(byPerson, pdb)
	}
	for _, app := range s.apps {
		api.create(byPerson, app)
	}
}
