package aws_test

import (
	"log/slog"
	"sync"
	"testing"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/awssim"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/cloud/aws"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
	"tenon.sh/tenon/internal/cloud/aws/inventory"
	"tenon.sh/tenon/internal/cloud/cloudtest"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
)

// quick is how many times EC2's request rates the tests run at.
const quick = 50

// A world is the provider, the real SDK, a simulated account and an in-memory API, with one class.
type world struct {
	t        *testing.T
	account  *awssim.Server
	sdk      awssdk.Config
	api      client.Client
	clock    *clocktesting.FakeClock
	options  aws.Options
	provider *aws.Provider
	class    *awsv1.EC2NodeClass
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWorld(t *testing.T, arrange ...func(*awssim.Account, *awsv1.EC2NodeClassSpec)) *world {
	t.Helper()
	t.Parallel()
	account := awssim.NewAccount(awssim.DefaultCluster)
	account.RateFactor, account.VisibilityDelay = quick, metav1.Duration{}
	w := worldOn(t, awssdk.Config{})
	for _, change := range arrange {
		change(&account, &w.class.Spec)
	}
	var err error
	w.account, err = awssim.Start(account, slog.New(slog.DiscardHandler))
	must(t, err)
	t.Cleanup(func() { _ = w.account.Close() })
	w.sdk = w.account.Config()
	w.start()
	return w
}

func worldOn(t *testing.T, sdk awssdk.Config) *world {
	discovery := awsv1.TagSelector{"karpenter.sh/discovery": awssim.DefaultCluster}
	return &world{
		t: t, sdk: sdk, api: cloudtest.NewAPI(), clock: clocktesting.NewFakeClock(time.Now()),
		options: aws.Options{ClusterName: awssim.DefaultCluster, VersionFromEKS: true, ReservedCapacity: true, Inventory: inventory.Options{MemoryOverhead: 0.075}},
		class: &awsv1.EC2NodeClass{ObjectMeta: metav1.ObjectMeta{Name: "default", UID: "class-uid", Generation: 1}, Spec: awsv1.EC2NodeClassSpec{
			Role: "nodes", AMISelectorTerms: []awsv1.AMISelectorTerm{{Alias: "al2023@latest"}},
			SubnetSelectorTerms: []awsv1.SubnetSelectorTerm{{Tags: discovery}}, SecurityGroupSelectorTerms: []awsv1.SecurityGroupSelectorTerm{{Tags: discovery}},
		}},
	}
}

func (w *world) start() {
	w.t.Helper()
	w.sdk.Retryer = func() awssdk.Retryer { return awssdk.NopRetryer{} }
	must(w.t, w.api.Create(w.t.Context(), w.class))
	w.restart()
	_ = w.reconcile() // The test looks at the conditions.
}

// restart leaves the provider with no memory.
func (w *world) restart() *aws.Provider {
	w.t.Helper()
	w.provider = w.connect()
	return w.provider
}

func (w *world) connect() *aws.Provider {
	w.t.Helper()
	provider, err := aws.New(w.t.Context(), aws.Dependencies{
		AWS: awsapi.New(w.sdk, quick), Client: w.api, Reader: w.api, Clock: w.clock, KubernetesVersion: func() (string, error) { return "v1.34.3-eks-1", nil },
		Recorder: event.NewRecorder(&record.FakeRecorder{}, w.clock), Log: slog.New(slog.DiscardHandler),
	}, w.options)
	must(w.t, err)
	must(w.t, provider.Inventory().RefreshSpot(w.t.Context()))
	return provider
}

func (w *world) reconcile() error {
	w.t.Helper()
	key := client.ObjectKeyFromObject(w.class)
	_, err := w.provider.ReconcileClass(w.t.Context(), reconcile.Request{NamespacedName: key})
	w.class = &awsv1.EC2NodeClass{ObjectMeta: metav1.ObjectMeta{Name: key.Name}}
	must(w.t, client.IgnoreNotFound(w.api.Get(w.t.Context(), key, w.class)))
	return err
}

// later lets every cached lookup lapse, and reconciles the class.
func (w *world) later() error {
	w.t.Helper()
	w.clock.Step(time.Hour)
	return w.reconcile()
}

func (w *world) edit(change func(*awsv1.EC2NodeClassSpec)) {
	w.t.Helper()
	change(&w.class.Spec)
	w.class.Generation++
	must(w.t, w.api.Update(w.t.Context(), w.class))
	must(w.t, w.reconcile())
}

func (w *world) condition(name string) string {
	c := meta.FindStatusCondition(w.class.Status.Conditions, name)
	return string(c.Status) + "/" + c.Reason
}

func (w *world) ref() karpv1.NodeClassReference {
	return karpv1.NodeClassReference{Group: awsv1.Group, Kind: awsv1.KindEC2NodeClass, Name: w.class.Name}
}

func in(key string, values ...string) karpv1.Requirement {
	return karpv1.Requirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}
}

func ofType(names ...string) karpv1.Requirement { return in(corev1.LabelInstanceTypeStable, names...) }

func onDemand() karpv1.Requirement { return in(karpv1.LabelCapacityType, karpv1.CapacityTypeOnDemand) }

func (w *world) claim(name string, requirements ...karpv1.Requirement) *karpv1.NodeClaim {
	w.t.Helper()
	claim := &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID("uid-" + name), Labels: map[string]string{karpv1.LabelNodePool: "pool"}}}
	claim.Spec.NodeClassRef, claim.Spec.Requirements = w.ref(), requirements
	claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}
	must(w.t, w.api.Create(w.t.Context(), claim))
	return claim
}

// launch does as the controller would, up to the claim's status.
func (w *world) launch(claim *karpv1.NodeClaim) *cloud.Instance {
	w.t.Helper()
	instance, err := w.provider.Launch(w.t.Context(), claim)
	must(w.t, err)
	lifecycle.DescribeLaunch(claim, instance.Labels, instance.Price)
	must(w.t, w.api.Update(w.t.Context(), claim))
	claim.Status.ProviderID, claim.Status.ImageID = instance.ProviderID, instance.ImageID
	lifecycle.ClaimConditions(claim).Set(lifecycle.True(karpv1.ConditionLaunched), w.clock.Now())
	must(w.t, w.api.Status().Update(w.t.Context(), claim))
	return instance
}

func (w *world) refresh(claim *karpv1.NodeClaim) *karpv1.NodeClaim {
	w.t.Helper()
	fresh := &karpv1.NodeClaim{}
	must(w.t, w.api.Get(w.t.Context(), client.ObjectKeyFromObject(claim), fresh))
	return fresh
}

// available lists the offerings that meet the requirements, as type/zone/capacity type.
func (w *world) available(requirements ...karpv1.Requirement) (ids []string) {
	w.t.Helper()
	offered, err := w.provider.Catalog(w.t.Context(), w.ref())
	must(w.t, err)
	for _, choice := range (model.Order{Requirements: model.RequirementsOf(requirements)}).Choices(offered) {
		if choice.Offering.Special == nil {
			ids = append(ids, cloud.IDOf(choice).String())
		}
	}
	return ids
}

func (w *world) subject() cloudtest.Subject {
	var storing sync.Mutex
	return cloudtest.Subject{
		Connect: func() cloud.Provider { return w.connect() }, Class: w.ref(), ForeignID: "kwok://node",
		Store: func(claim *karpv1.NodeClaim) {
			storing.Lock()
			defer storing.Unlock()
			stored := &karpv1.NodeClaim{}
			if err := w.api.Get(w.t.Context(), client.ObjectKeyFromObject(claim), stored); err == nil && stored.UID == claim.UID {
				*claim = *stored
				return
			} else if err == nil {
				must(w.t, w.api.Delete(w.t.Context(), stored))
			}
			must(w.t, w.api.Create(w.t.Context(), claim))
		},
	}
}
