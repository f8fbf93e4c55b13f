package lifecycle_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/taint"
)

func joiningClaim() *karpv1.NodeClaim {
	return &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{UID: "uid"}, Spec: karpv1.NodeClaimSpec{
		NodeClassRef:  karpv1.NodeClassReference{Group: "example.com", Kind: "Class", Name: "default"},
		Taints:        []corev1.Taint{{Key: "pool", Value: "a", Effect: corev1.TaintEffectNoSchedule}},
		StartupTaints: []corev1.Taint{{Key: "startup", Effect: corev1.TaintEffectNoExecute}},
	}}
}

// joinedNode returns a Ready Node with taints such as "a=b:NoSchedule c:NoExecute".
func joinedNode(taints string) *corev1.Node {
	node := &corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}}}
	for item := range strings.FieldsSeq(taints) {
		pair, effect, _ := strings.Cut(item, ":")
		key, value, _ := strings.Cut(pair, "=")
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	return node
}

func TestRegisterSyncsTaintsOnce(t *testing.T) {
	const both = "pool=a:NoSchedule startup:NoExecute"
	for _, test := range []struct {
		name, label, value, joinsWith, want string
		warns                               bool
	}{
		{name: "plain", joinsWith: "karpenter.sh/unregistered:NoExecute", want: both},
		{name: "value true", joinsWith: "karpenter.sh/unregistered=true:NoExecute", want: both},
		{name: "no taint", want: both, warns: true},
		{name: "others stay", joinsWith: "pool=b:NoSchedule x:NoSchedule karpenter.sh/unregistered:NoExecute", want: "pool=b:NoSchedule x:NoSchedule startup:NoExecute"},
		{name: "not synced", label: karpv1.LabelDoNotSyncTaints, value: "true", joinsWith: "karpenter.sh/unregistered:NoExecute"},
		{name: "only true stops the sync", label: karpv1.LabelDoNotSyncTaints, value: "yes", joinsWith: "karpenter.sh/unregistered:NoExecute", want: both},
		{name: "registered before", label: karpv1.LabelRegistered, value: "true", joinsWith: "pool=a:NoSchedule", want: "pool=a:NoSchedule"},
		{name: "labelled by its kubelet", label: karpv1.LabelRegistered, value: "true", joinsWith: "karpenter.sh/unregistered:NoExecute", want: both},
	} {
		node := joinedNode(test.joinsWith)
		node.Labels = map[string]string{test.label: test.value}
		step := lifecycle.Register(joiningClaim(), []*corev1.Node{node}, false)
		if got, want := fmt.Sprint(step.Node.Spec.Taints), fmt.Sprint(joinedNode(test.want).Spec.Taints); got != want || (step.Warning != "") != test.warns {
			t.Errorf("%s: taints %s and warning %q, want %s", test.name, got, step.Warning, want)
		}
		step.Node.Spec.Taints = nil
		if again := lifecycle.Register(joiningClaim(), []*corev1.Node{step.Node}, true); again != (lifecycle.Registration{Condition: step.Condition}) {
			t.Errorf("%s: registering again gives %+v", test.name, again)
		}
	}
}

func TestInitializeWaitsInOrder(t *testing.T) {
	claim, node := joiningClaim(), joinedNode("startup:NoExecute node.kubernetes.io/not-ready:NoExecute readiness.k8s.io/cni:NoSchedule pool=a:NoSchedule other:NoSchedule")
	gpu := corev1.ResourceList{"nvidia.com/gpu": resource.MustParse("1")}
	claim.Spec.Resources.Requests, node.Status.Conditions[0].Status = gpu, corev1.ConditionFalse
	dropTaint := func() { node.Spec.Taints = node.Spec.Taints[1:] }
	for _, stage := range []struct {
		reason string
		clear  func()
	}{
		{lifecycle.ReasonNodeNotReady, func() { node.Status.Conditions[0].Status = corev1.ConditionTrue }},
		{lifecycle.ReasonStartupTaintsExist, dropTaint},
		{lifecycle.ReasonKnownEphemeralTaintsExist, dropTaint},
		{lifecycle.ReasonKnownEphemeralTaintsExist, dropTaint},
		{lifecycle.ReasonResourceNotRegistered, func() { node.Status.Allocatable = gpu }},
	} {
		if step := lifecycle.Initialize(claim, node, taint.Policy{}); step.Node != nil || step.Condition.Reason != stage.reason {
			t.Fatalf("got %+v, want to wait with %s", step.Condition, stage.reason)
		}
		stage.clear()
	}
	step := lifecycle.Initialize(claim, node, taint.Policy{})
	if step.Node == nil || step.Node.Labels[karpv1.LabelInitialized] != "true" {
		t.Fatalf("got %+v, want the Node initialized", step)
	}
	lifecycle.ClaimConditions(claim).Set(step.Condition, time.Time{})
	if lifecycle.Initialize(claim, nil, taint.Policy{}).Condition.Status != metav1.ConditionTrue {
		t.Error("initialization was taken back")
	}
}

func TestReadyFollowsItsInputs(t *testing.T) {
	pool := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Generation: 1, CreationTimestamp: metav1.Unix(5, 0)}}
	conditions := lifecycle.PoolConditions(pool)
	set := func(condition metav1.Condition, want string) {
		t.Helper()
		changed, again := conditions.Set(condition, time.Unix(9, 0)), conditions.Set(condition, time.Unix(99, 0))
		if ready := conditions.Get(karpv1.ConditionReady); ready.Reason+" "+ready.Message != want || !changed || again {
			t.Errorf("Ready = %+v, changed %t then %t; want %s", ready, changed, again, want)
		}
	}
	set(lifecycle.True(karpv1.ConditionValidationSucceeded), "ReconcilingDependents NodeClassReady=Unknown")
	if awaited := conditions.Get(karpv1.ConditionNodeClassReady); awaited.LastTransitionTime.Unix() != 5 {
		t.Errorf("an awaited input is %+v, want it dated at creation", awaited)
	}
	set(lifecycle.False(karpv1.ConditionNodeClassReady, "Why", ""), "UnhealthyDependents NodeClassReady=False")
	pool.Generation++
	set(lifecycle.True(karpv1.ConditionValidationSucceeded), "ReconcilingDependents NodeClassReady=False")
	set(lifecycle.True(karpv1.ConditionNodeClassReady), "Ready ")
}

func TestRegistrationHealth(t *testing.T) {
	// Each event is a success, a failure, the last failure again, a restart or an edit of the pool.
	for events, want := range map[string]string{
		"s": "True", "f": "none", "f=": "none", "ff": "False", "sfsf": "False", "fsssf": "True",
		"ffss": "False", "ffsss": "True", "ffrs": "False", "ffrsss": "True", "fef": "none", "ffes": "True",
	} {
		pool, claim, history := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{UID: "pool"}}, joiningClaim(), &lifecycle.RegistrationHistory{}
		for i, event := range events {
			if event != '=' {
				claim.UID = types.UID(fmt.Sprint(i))
			}
			switch event {
			case 'r':
				history = &lifecycle.RegistrationHistory{}
			case 'e':
				pool.Generation++
			case 's':
				history.Record(pool, claim, "", time.Time{})
			default:
				history.Record(pool, claim, "timed out", time.Time{})
			}
		}
		got := "none"
		if health := lifecycle.PoolConditions(pool).Get(karpv1.ConditionNodeRegistrationHealthy); health != nil {
			got = string(health.Status)
		}
		if got != want {
			t.Errorf("after %s: %s, want %s", events, got, want)
		}
	}
}

func TestValidatePool(t *testing.T) {
	for template, want := range map[string]string{
		"metadata: {labels: {karpenter.sh/capacity-type: spot, notkarpenter.sh/a: b}}":                  "",
		"spec: {taints: [{key: a, effect: NoSchedule}], startupTaints: [{key: a, effect: NoExecute}]}":  "",
		"spec: {taints: [{key: a, effect: NoSchedule}], startupTaints: [{key: a, effect: NoSchedule}]}": "startupTaints[0]: a:NoSchedule is listed twice",
		"spec: {taints: [{key: a, value: 'b c', effect: NoSchedule}]}":                                  `spec.taints[0]: value "b c"`,
		"metadata: {labels: {a/b/c: d}}":                                                                           `labels: key "a/b/c"`,
		"metadata: {annotations: {'a b': c}}":                                                                      `annotations: key "a b"`,
		"spec: {requirements: [{key: x.karpenter.sh/a, operator: Exists}]}":                                        "is restricted",
		"spec: {requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [ondemand]}]}":              "must list at least 1",
		"spec: {requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [spot, x], minValues: 2}]}": "must list at least 2",
	} {
		pool := &karpv1.NodePool{}
		if err := yaml.UnmarshalStrict([]byte(template), &pool.Spec.Template); err != nil {
			t.Fatal(err)
		}
		if err := lifecycle.ValidatePool(pool); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", template, err, want)
		}
	}
}
