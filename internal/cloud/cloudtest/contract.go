// Package cloudtest holds the contract that every cloud.Provider must meet, and an API to test against.
package cloudtest

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/model"
)

// terminatePolls is how many calls a test cloud may take to end an instance.
const terminatePolls = 100

// Subject is a cloud under test, with no instances yet.
type Subject struct {
	// Connect returns a provider for the cloud, as a freshly started controller would have.
	Connect func() cloud.Provider
	// Class names a ready node class that offers machines of four CPUs or more.
	Class karpv1.NodeClassReference
	// Store, if set, puts a claim in the API before it is launched, for a provider that keeps records there.
	Store func(*karpv1.NodeClaim)
	// ForeignID is a provider ID of some other cloud.
	ForeignID string
}

// Run checks a provider against the contract. newSubject is called once for each rule.
func Run(t *testing.T, newSubject func(t *testing.T) Subject) {
	for _, rule := range []struct {
		name  string
		check func(*testing.T, Subject)
	}{
		{"the catalog is coherent", catalogIsCoherent},
		{"a launch takes the cheapest fit", launchTakesCheapestFit},
		{"a launch meets requirements", launchMeetsRequirements},
		{"a claim gets one instance", claimGetsOneInstance},
		{"a refused launch leaves nothing", refusalLeavesNothing},
		{"an instance ends and stays gone", instanceEnds},
		{"a foreign ID is never gone", foreignIDIsNeverGone},
	} {
		t.Run(rule.name, func(t *testing.T) { rule.check(t, newSubject(t)) })
	}
}

func (s Subject) claim(name string, requirements ...karpv1.Requirement) *karpv1.NodeClaim {
	return &karpv1.NodeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID("uid-of-" + name)},
		Spec: karpv1.NodeClaimSpec{
			NodeClassRef: s.Class,
			Requirements: requirements,
			Resources:    karpv1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("3")}},
		},
	}
}

func in(key string, values ...string) karpv1.Requirement {
	return karpv1.Requirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}
}

func (s Subject) catalog(t *testing.T) []*model.InstanceType {
	t.Helper()
	offered, err := s.Connect().Catalog(t.Context(), s.Class)
	if err != nil || len(offered) == 0 {
		t.Fatalf("Catalog = %d types, %v", len(offered), err)
	}
	return offered
}

func (s Subject) choices(t *testing.T) []model.Choice {
	t.Helper()
	return model.Order{Requests: model.ResourcesOf(s.claim("any").Spec.Resources.Requests)}.Choices(s.catalog(t))
}

func (s Subject) tryLaunch(t *testing.T, claim *karpv1.NodeClaim) (*cloud.Instance, error) {
	if s.Store != nil {
		s.Store(claim)
	}
	return s.Connect().Launch(t.Context(), claim)
}

func (s Subject) launch(t *testing.T, claim *karpv1.NodeClaim) *cloud.Instance {
	t.Helper()
	instance, err := s.tryLaunch(t, claim)
	if err != nil {
		t.Fatalf("Launch: %v", err)
	}
	return instance
}

func (s Subject) wantInstances(t *testing.T, want ...string) {
	t.Helper()
	instances, err := s.Connect().List(t.Context())
	if err != nil {
		t.Fatalf("List: %v", err)
	}
	var got []string
	for _, instance := range instances {
		got = append(got, instance.ProviderID)
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("List = %q, want %q", got, want)
	}
}

func catalogIsCoherent(t *testing.T, s Subject) {
	if !cloud.Serves(s.Connect(), s.Class) {
		t.Errorf("NodeClassKinds leaves out %s", s.Class.Kind)
	}
	for _, it := range s.catalog(t) {
		if it.Labels[corev1.LabelInstanceTypeStable] != it.Name || !it.Capacity.Covers(it.Allocatable) {
			t.Errorf("%s has labels %v, capacity %v and allocatable %v", it.Name, it.Labels, it.Capacity, it.Allocatable)
		}
		for _, o := range it.Offerings {
			if o.Zone == "" || o.Labels[corev1.LabelTopologyZone] != o.Zone || o.Labels[karpv1.LabelCapacityType] != o.CapacityType || o.Price < 0 {
				t.Errorf("%s has the offering %+v", it.Name, o)
			}
		}
	}
}

func launchTakesCheapestFit(t *testing.T, s Subject) {
	claim := s.claim("plain")
	instance := s.launch(t, claim)
	if instance.ClaimUID != claim.UID || instance.ProviderID == "" || instance.LaunchedAt.IsZero() {
		t.Errorf("Launch = %+v, which lacks its claim, ID or time", instance)
	}
	if !instance.Allocatable.Covers(model.ResourcesOf(claim.Spec.Resources.Requests)) {
		t.Errorf("allocatable %v does not cover the requests", instance.Allocatable)
	}
	for _, choice := range s.choices(t) {
		if choice.Offering.Price < instance.Price {
			t.Fatalf("paid %s though %s costs %s", instance.Price, choice.Type.Name, choice.Offering.Price)
		}
	}
}

func launchMeetsRequirements(t *testing.T, s Subject) {
	choices := s.choices(t)
	want := choices[len(choices)-1]
	claim := s.claim("particular", in(corev1.LabelInstanceTypeStable, want.Type.Name),
		in(corev1.LabelTopologyZone, want.Offering.Zone), in(karpv1.LabelCapacityType, want.Offering.CapacityType))
	if special := want.Offering.Special; special != nil {
		for _, r := range *special {
			claim.Spec.Requirements = append(claim.Spec.Requirements, in(r.Key, r.Values...))
		}
	}
	instance := s.launch(t, claim)
	for _, r := range claim.Spec.Requirements {
		if got := instance.Labels[r.Key]; got != r.Values[0] {
			t.Errorf("%s = %q, want %q", r.Key, got, r.Values[0])
		}
	}
	if instance.Price != want.Offering.Price {
		t.Errorf("price = %s, want %s", instance.Price, want.Offering.Price)
	}
}

func claimGetsOneInstance(t *testing.T, s Subject) {
	var racers sync.WaitGroup
	for range 4 {
		racers.Go(func() {
			if _, err := s.tryLaunch(t, s.claim("one")); err != nil {
				t.Errorf("Launch: %v", err)
			}
		})
	}
	racers.Wait()
	launched := s.launch(t, s.claim("one"))
	s.wantInstances(t, launched.ProviderID)
	got, err := s.Connect().Get(t.Context(), launched.ProviderID)
	// The time is by the caller's clock in one and may be by the cloud's in the other.
	if diff := cmp.Diff(launched, got, cmpopts.EquateApproxTime(time.Minute)); err != nil || diff != "" {
		t.Errorf("Get: %v (-launched +got):\n%s", err, diff)
	}

	namesake := s.claim("one")
	namesake.UID = "another-uid"
	s.wantInstances(t, launched.ProviderID, s.launch(t, namesake).ProviderID)
}

func refusalLeavesNothing(t *testing.T, s Subject) {
	_, err := s.tryLaunch(t, s.claim("impossible", in(corev1.LabelInstanceTypeStable, "no-such-type")))
	if !errors.Is(err, cloud.ErrNoCapacity) {
		t.Errorf("launching an unknown type: %v, want ErrNoCapacity", err)
	}
	classless := s.claim("classless")
	classless.Spec.NodeClassRef.Name = "no-such-class"
	if _, err := s.tryLaunch(t, classless); !errors.Is(err, cloud.ErrClassNotReady) && !errors.Is(err, cloud.ErrNoCapacity) {
		t.Errorf("launching without a class: %v, want ErrClassNotReady or ErrNoCapacity", err)
	}
	s.wantInstances(t)
}

func instanceEnds(t *testing.T, s Subject) {
	ended, kept := s.launch(t, s.claim("ended")).ProviderID, s.launch(t, s.claim("kept")).ProviderID
	provider := s.Connect()
	var err error
	for i := 0; i < terminatePolls && err == nil; i++ {
		err = provider.Terminate(t.Context(), ended)
	}
	_, getErr := provider.Get(t.Context(), ended)
	for _, err := range []error{err, getErr, provider.Terminate(t.Context(), ended)} {
		if !errors.Is(err, cloud.ErrNotFound) {
			t.Errorf("of an ended instance: %v, want ErrNotFound", err)
		}
	}
	s.wantInstances(t, kept)
}

func foreignIDIsNeverGone(t *testing.T, s Subject) {
	for _, id := range []string{s.ForeignID, ""} {
		_, getErr := s.Connect().Get(t.Context(), id)
		for _, err := range []error{getErr, s.Connect().Terminate(t.Context(), id)} {
			if err == nil || errors.Is(err, cloud.ErrNotFound) {
				t.Errorf("of the ID %q: %v, want an error other than ErrNotFound", id, err)
			}
		}
	}
}
