package sim

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/record"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/cloud/cloudtest"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/kubelet"
	"tenon.sh/tenon/internal/model"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

func ref(class string) karpv1.NodeClassReference {
	if class == "kwok" {
		return karpv1.NodeClassReference{Group: kwokv1alpha1.Group, Kind: kwokv1alpha1.KindKWOKNodeClass, Name: class}
	}
	return karpv1.NodeClassReference{Group: awsv1.Group, Kind: awsv1.KindEC2NodeClass, Name: class}
}

// newProvider returns a cloud with the classes al2023, custom and kwok.
func newProvider(t *testing.T, objects ...client.Object) *Provider {
	t.Helper()
	api := cloudtest.NewAPI(append(objects,
		&awsv1.EC2NodeClass{ObjectMeta: named("al2023"), Spec: awsv1.EC2NodeClassSpec{AMIFamily: awsv1.AMIFamilyAL2023}},
		&awsv1.EC2NodeClass{ObjectMeta: named("custom"), Spec: awsv1.EC2NodeClassSpec{AMIFamily: awsv1.AMIFamilyCustom, UserData: new("join --taint karpenter.sh/unregistered:NoExecute")}},
		&kwokv1alpha1.KWOKNodeClass{ObjectMeta: named("kwok"), Spec: kwokv1alpha1.KWOKNodeClassSpec{NodeRegistrationDelay: "30s"}})...)
	builtin, err := catalog.Load("")
	must(t, err)
	now := clocktesting.NewFakeClock(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
	return &Provider{Client: api, Reader: api, Types: builtin, Clock: now, Recorder: event.NewRecorder(&record.FakeRecorder{}, now), BootDelay: DefaultBootDelay, Kinds: AllKinds()}
}

func newClaim(name, class string, annotations map[string]string) *karpv1.NodeClaim {
	return &karpv1.NodeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID("uid-" + name), Annotations: annotations},
		Spec: karpv1.NodeClaimSpec{
			NodeClassRef:  ref(class),
			Taints:        []corev1.Taint{{Key: "dedicated", Value: "db", Effect: corev1.TaintEffectNoSchedule}},
			StartupTaints: []corev1.Taint{{Key: "agent", Effect: corev1.TaintEffectNoExecute}},
		},
	}
}

// boot launches the claim and waits in virtual time. The Node is nil if it never joins.
func boot(t *testing.T, p *Provider, claim *karpv1.NodeClaim) (*corev1.Node, time.Duration) {
	t.Helper()
	instance, err := p.Launch(t.Context(), claim)
	must(t, err)
	name, _ := nodeNameIn(instance.ProviderID)
	wait := reconcileNode(t, p, name)
	if wait > 0 && nodeNamed(t, p, name) != nil {
		t.Error("the Node appeared before its boot was over")
	}
	p.Clock.Sleep(wait)
	reconcileNode(t, p, name)
	return nodeNamed(t, p, name), wait
}

func reconcileNode(t *testing.T, p *Provider, name string) time.Duration {
	t.Helper()
	result, err := p.ReconcileNode(t.Context(), reconcile.Request{NamespacedName: client.ObjectKey{Name: name}})
	must(t, err)
	return result.RequeueAfter
}

func nodeNamed(t *testing.T, p *Provider, name string) *corev1.Node {
	t.Helper()
	node := &corev1.Node{}
	if err := p.Reader.Get(t.Context(), client.ObjectKey{Name: name}, node); err != nil {
		must(t, client.IgnoreNotFound(err))
		return nil
	}
	return node
}

func TestContract(t *testing.T) {
	for _, class := range []string{"al2023", "kwok"} {
		t.Run(class, func(t *testing.T) {
			cloudtest.Run(t, func(t *testing.T) cloudtest.Subject {
				p := newProvider(t)
				return cloudtest.Subject{Connect: func() cloud.Provider { return new(*p) }, Class: ref(class), ForeignID: "aws:///us-east-1a/i-0abc"}
			})
		})
	}
}

func TestBoot(t *testing.T) {
	const unregistered = "karpenter.sh/unregistered:NoExecute"
	for _, test := range []struct {
		name, class string
		annotations map[string]string
		taints      []string
		doNotSync   string
		wait        time.Duration
	}{
		{"generated user data", "al2023", nil, []string{"dedicated=db:NoSchedule", "agent:NoExecute", unregistered}, "true", DefaultBootDelay},
		{"custom user data", "custom", nil, []string{unregistered}, "", DefaultBootDelay},
		{"KWOK", "kwok", nil, []string{unregistered}, "", 30 * time.Second},
		{"no taints", "custom", map[string]string{AnnotationJoinTaints: "none", AnnotationBootDelay: "0s"}, nil, "", 0},
		{"exact taints", "kwok", map[string]string{AnnotationJoinTaints: "karpenter.sh/unregistered=true:NoExecute, a:NoSchedule", AnnotationBootDelay: "1m"},
			[]string{"karpenter.sh/unregistered=true:NoExecute", "a:NoSchedule"}, "", time.Minute},
	} {
		t.Run(test.name, func(t *testing.T) {
			node, wait := boot(t, newProvider(t), newClaim("a", test.class, test.annotations))
			var taints []string
			for _, taint := range node.Spec.Taints {
				taints = append(taints, taint.ToString())
			}
			if diff := cmp.Diff(test.taints, taints); diff != "" {
				t.Errorf("taints (-want +got):\n%s", diff)
			}
			if got := node.Labels[karpv1.LabelDoNotSyncTaints]; got != test.doNotSync || wait != test.wait {
				t.Errorf("do-not-sync-taints = %q after %s, want %q after %s", got, wait, test.doNotSync, test.wait)
			}
		})
	}
	if node, _ := boot(t, newProvider(t), newClaim("a", "kwok", map[string]string{AnnotationBootDelay: "never"})); node != nil {
		t.Error("a Node that should never join did")
	}
}

func TestNodeDescribesItsMachine(t *testing.T) {
	claim := newClaim(strings.Repeat("long.", 30)+"name", "al2023", map[string]string{"note": "kept", model.AnnotationPlannedPods: "a=1"})
	claim.Labels = map[string]string{corev1.LabelTopologyZone: "us-east-1b", corev1.LabelInstanceTypeStable: "m5.large"}
	claim.Spec.Requirements = []karpv1.Requirement{
		{Key: "team", Operator: corev1.NodeSelectorOpIn, Values: []string{"red", "blue"}},
		{Key: "team", Operator: corev1.NodeSelectorOpNotIn, Values: []string{"red"}},
	}
	node, _ := boot(t, newProvider(t), claim)
	for key, want := range map[string]string{
		"team": "blue", corev1.LabelHostname: node.Name, karpv1.LabelCapacityType: "spot", "topology.k8s.aws/zone-id": "use1-az2",
		"topology.ebs.csi.aws.com/zone": "us-east-1b", corev1.LabelInstanceType: "m5.large", "beta.kubernetes.io/arch": "amd64",
	} {
		if got := node.Labels[key]; got != want {
			t.Errorf("label %s = %q, want %q", key, got, want)
		}
	}
	if problems := append(validation.IsDNS1123Subdomain(node.Name), validation.IsValidLabelValue(node.Name)...); len(problems) > 0 {
		t.Errorf("name %s: %v", node.Name, problems)
	}
	if node.Annotations["note"] != "kept" || node.Annotations[kubelet.FakeNodeAnnotation] != kubelet.FakeNodeValue || node.Annotations[model.AnnotationPlannedPods] != "" {
		t.Errorf("annotations = %v", node.Annotations)
	}
	if c := node.Status.Conditions; len(c) != 1 || c[0].Type != corev1.NodeReady || c[0].Status != corev1.ConditionFalse {
		t.Errorf("conditions = %v, want it to join not ready", c)
	}
	if got := fmt.Sprint(node.Status.Capacity.Memory(), node.Status.Allocatable.Memory()); got != "7577Mi 6903Mi" {
		t.Errorf("memory capacity and allocatable = %s", got)
	}
}

func TestTiesSpreadOverZones(t *testing.T) {
	p, perZone := newProvider(t), map[string]int{}
	for i := range 40 {
		instance, err := p.Launch(t.Context(), newClaim(fmt.Sprint("claim-", i), "kwok", nil))
		must(t, err)
		perZone[instance.Labels[corev1.LabelTopologyZone]]++
	}
	for _, zone := range []string{"a", "b", "c", "d"} {
		if perZone["test-zone-"+zone] < 5 {
			t.Fatalf("instances by zone: %v", perZone)
		}
	}
}

func TestNodeJoinsOnceAndGoesWithItsInstance(t *testing.T) {
	p := newProvider(t)
	deleted, _ := boot(t, p, newClaim("deleted", "al2023", nil))
	ended, _ := boot(t, p, newClaim("ended", "kwok", nil))
	must(t, p.Client.Delete(t.Context(), deleted))
	if err := p.Terminate(t.Context(), ended.Spec.ProviderID); !errors.Is(err, cloud.ErrNotFound) {
		t.Fatal(err)
	}
	for _, node := range []*corev1.Node{deleted, ended} {
		if reconcileNode(t, p, node.Name); nodeNamed(t, p, node.Name) != nil {
			t.Errorf("node %s exists", node.Name)
		}
	}
}

func TestLaunchRefusals(t *testing.T) {
	for _, test := range []struct{ key, value, want string }{
		{AnnotationNoCapacity, "true", cloud.ErrNoCapacity.Error()},
		{AnnotationLaunchError, "throttled", "throttled"},
		{AnnotationNoCapacity, "maybe", `no-capacity: "maybe" is not`},
		{AnnotationBootDelay, "5", `boot-delay: "5" is not a duration`},
		{AnnotationJoinTaints, "a=b", `join-taints: "a=b" is not a taint`},
		{AnnotationJoinTaints, "a:NoSchedule,a=b:NoSchedule", "listed twice"},
		{prefix + "bootdelay", "5s", "bootdelay: unknown"},
	} {
		_, err := newProvider(t).Launch(t.Context(), newClaim("a", "kwok", map[string]string{test.key: test.value}))
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s=%s: %v, want %q", test.key, test.value, err, test.want)
		}
	}
}

func TestInstanceOutlivesALostReply(t *testing.T) {
	p, claim := newProvider(t), newClaim("a", "kwok", map[string]string{AnnotationReplyDelay: "1h"})
	cutOff, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := p.Launch(cutOff, claim); !errors.Is(err, context.Canceled) {
		t.Fatalf("Launch: %v, want it cut off", err)
	}
	_, err := p.Launch(t.Context(), claim)
	must(t, err)
	if instances, err := p.List(t.Context()); len(instances) != 1 {
		t.Errorf("List = %d instances, %v", len(instances), err)
	}
}

func TestNamespaceIsCreatedIfMissing(t *testing.T) {
	p := newProvider(t)
	p.Client = interceptor.NewClient(p.Client.(client.WithWatch), interceptor.Funcs{
		Create: func(ctx context.Context, api client.WithWatch, object client.Object, _ ...client.CreateOption) error {
			if namespace := object.GetNamespace(); namespace != "" {
				if err := api.Get(ctx, client.ObjectKey{Name: namespace}, &corev1.Namespace{}); apierrors.IsNotFound(err) {
					return err
				}
			}
			return api.Create(ctx, object)
		},
	})
	_, err := p.Launch(t.Context(), newClaim("a", "kwok", nil))
	must(t, err)
}

func TestNodesOfKarpentersKWOKAreInstances(t *testing.T) {
	inherited := &corev1.Node{ObjectMeta: named("kwok-default-abc-123"), Spec: corev1.NodeSpec{ProviderID: "kwok://kwok-default-abc-123"}}
	inherited.Labels = map[string]string{kwokv1alpha1.LabelNodeClass: "kwok"}
	inherited.Finalizers = []string{karpv1.TerminationFinalizer}
	inherited.OwnerReferences = []metav1.OwnerReference{{Kind: karpv1.KindNodeClaim, UID: "owner"}}
	p := newProvider(t, inherited, &corev1.Node{ObjectMeta: named("somebodys"), Spec: corev1.NodeSpec{ProviderID: "kwok://somebodys"}})

	if instances, err := p.List(t.Context()); len(instances) != 1 || instances[0].ClaimUID != "owner" {
		t.Fatalf("List = %+v, %v", instances, err)
	}
	if reconcileNode(t, p, inherited.Name); nodeNamed(t, p, inherited.Name).DeletionTimestamp != nil {
		t.Fatal("the Node was deleted for having no record")
	}
	_, err := p.Get(t.Context(), inherited.Spec.ProviderID)
	must(t, err)
	if err := p.Terminate(t.Context(), inherited.Spec.ProviderID); !errors.Is(err, cloud.ErrNotFound) {
		t.Fatal(err)
	}
	if _, err := p.Get(t.Context(), inherited.Spec.ProviderID); !errors.Is(err, cloud.ErrNotFound) {
		t.Errorf("with only the finalizer left, Get: %v", err)
	}
}

func TestCheckCluster(t *testing.T) {
	for id, refused := range map[string]bool{"": false, "sim://a": false, "kwok://a": false, "aws:///us-east-1a/i-0abc": true} {
		claim := &karpv1.NodeClaim{ObjectMeta: named("a"), Status: karpv1.NodeClaimStatus{ProviderID: id}}
		if err := CheckCluster(t.Context(), cloudtest.NewAPI(claim)); (err != nil) != refused {
			t.Errorf("with the provider ID %q: %v", id, err)
		}
	}
}

func TestClassReadiness(t *testing.T) {
	broken := &awsv1.EC2NodeClass{ObjectMeta: named("broken")}
	broken.Spec.Kubelet = &awsv1.KubeletConfiguration{KubeReserved: map[string]string{"cpu": "lots"}}
	p := newProvider(t, broken)
	for name, want := range map[string]bool{"al2023": true, "broken": false} {
		class, key := &awsv1.EC2NodeClass{}, client.ObjectKey{Name: name}
		var versions []string
		for range 2 {
			_, err := p.ReconcileClass(t.Context(), reconcile.Request{NamespacedName: key})
			must(t, errors.Join(err, p.Reader.Get(t.Context(), key, class)))
			versions = append(versions, class.ResourceVersion)
		}
		if meta.IsStatusConditionTrue(class.Status.Conditions, awsv1.ConditionReady) != want || len(class.Status.Conditions) != 8 {
			t.Errorf("%s has conditions %v", name, class.Status.Conditions)
		}
		if versions[0] != versions[1] {
			t.Errorf("%s was written at rest", name)
		}
	}
	if _, err := p.Launch(t.Context(), newClaim("a", "broken", nil)); !errors.Is(err, cloud.ErrClassNotReady) {
		t.Errorf("launching from a broken class: %v", err)
	}
}

func TestAForeignIDIsGoneOnlyIfItsClaimCannotHaveARealMachine(t *testing.T) {
	for classes, wantGone := range map[string]bool{"kwok": true, "al2023": false, "kwok al2023": false} {
		const id = "aws:///us-east-1a/i-0abc"
		var claims []client.Object
		for class := range strings.FieldsSeq(classes) {
			claim := newClaim("of-"+class, class, nil)
			claim.Status.ProviderID = id
			claims = append(claims, claim)
		}
		if err := newProvider(t, claims...).Terminate(t.Context(), id); err == nil || errors.Is(err, cloud.ErrNotFound) != wantGone {
			t.Errorf("with claims of %s: got %v, want the instance gone: %t", classes, err, wantGone)
		}
	}
}
