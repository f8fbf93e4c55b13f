package plan_test

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
)

func scenario(t *testing.T, name string) *model.Snapshot {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name + ".yaml")
	if err != nil {
		t.Fatal(err)
	}
	return read(t, string(text))
}

func TestANodeOverheadFavoursFewerNodesAndStaysOutOfTheCost(t *testing.T) {
	for overhead, want := range map[float64]string{0: "2 for 0.2295", 0.07: "2 for 0.2295", 0.0765: "1 for 0.306"} {
		decided := plan.Provision(scenario(t, "two-small-beat-one-large"), plan.Options{Terms: fit.Terms{NodeOverhead: model.PriceOf(overhead)}})
		if got := fmt.Sprint(len(decided.NewNodes), " for ", decided.HourlyCost()); got != want {
			t.Errorf("with an overhead of %v: %s, want %s", overhead, got, want)
		}
	}
}

func TestBestEffortLowersMinValuesOnlyForThePodThatNeedsIt(t *testing.T) {
	decided := plan.Provision(scenario(t, "min-values"), plan.Options{Terms: fit.Terms{BestEffortMinValues: true}})
	if len(decided.Unschedulable) > 0 {
		t.Fatal(transcript(decided))
	}
	for _, node := range decided.NewNodes {
		picky, want := slices.ContainsFunc(node.Pods, func(pod *model.Pod) bool { return pod.Name == "picky-0" }), 2
		if picky {
			want = 1
		}
		if got := minValuesOf(node.Order.Requirements); got != want || node.MinValuesRelaxed != picky {
			t.Errorf("minValues %d, relaxed: %t, in\n%s", got, node.MinValuesRelaxed, transcript(decided))
		}
	}
}

func TestReservedCapacityIsFilledFirstAndNoFurther(t *testing.T) {
	offering := func(capacityType string, price model.Price) model.Offering {
		return model.Offering{CapacityType: capacityType, Price: price, Labels: map[string]string{karpv1.LabelCapacityType: capacityType}}
	}
	reserved, size := offering(karpv1.CapacityTypeReserved, 1), model.Resources{"pods": 1}
	reserved.Reservation, reserved.Labels[model.LabelReservation] = &model.Reservation{ID: "r", Capacity: 3}, "r"
	snapshot := &model.Snapshot{
		Pools: []*model.Pool{{Name: "pool", InstanceTypes: []*model.InstanceType{{
			Name: "only", Labels: map[string]string{"node.kubernetes.io/instance-type": "only"}, Capacity: size, Allocatable: size,
			Offerings: []model.Offering{offering(karpv1.CapacityTypeOnDemand, 100), reserved},
		}}}},
		Nodes:   []*model.Node{{Claim: "earlier", Reservation: "r"}},
		Pending: slices.Repeat([]*model.Pod{{Shape: &model.Shape{Requests: size}}}, 4),
	}
	var got []string
	for _, node := range plan.Provision(snapshot, plan.Options{}).NewNodes {
		for _, choice := range choicesFor(node) {
			got = append(got, choice.Offering.CapacityType)
		}
	}
	if diff := cmp.Diff([]string{"on-demand", "on-demand", "reserved", "reserved"}, got); diff != "" {
		t.Errorf("what the cloud may pick (-want +got):\n%s", diff)
	}
}
