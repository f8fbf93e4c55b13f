package aws

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

func TestShortlistPassesItsLimitOnlyForNewValues(t *testing.T) {
	// Types get dearer with their number, and only these have the label.
	disks := map[int]string{70: "100", 75: "100", 80: "200", 90: "300"}
	var types []*model.InstanceType
	var want []string
	for n := range 100 {
		it := &model.InstanceType{
			Name:      fmt.Sprint("type-", n),
			Offerings: []model.Offering{{Zone: "a", CapacityType: karpv1.CapacityTypeOnDemand, Price: model.Price(1 + n)}},
		}
		if size, ok := disks[n]; ok {
			it.Labels = map[string]string{awsv1.LabelLocalNVMe: size}
		}
		types = append(types, it)
		if n < fleetTypes || n == 70 || n == 80 {
			want = append(want, it.Name)
		}
	}

	// NotIn also admits the types that lack the label.
	varied := model.Requirement{Key: awsv1.LabelLocalNVMe, Operator: corev1.NodeSelectorOpNotIn, Values: []string{"50"}, MinValues: 2}
	choices, err := shortlist(model.Order{Requirements: model.Requirements{varied}}, types)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, choice := range choices {
		got = append(got, choice.Type.Name)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("types (-want +got):\n%s", diff)
	}
}
