package peer

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/model"
)

func TestTypesKeepTheirRoomAndLabels(t *testing.T) {
	builtin, err := catalog.Load("")
	if err != nil {
		t.Fatal(err)
	}
	types, err := builtin.EC2Types(catalog.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	const maker = "karpenter.k8s.aws/instance-gpu-manufacturer"
	nvidia := scheduling.NewRequirements(scheduling.NewRequirement(maker, corev1.NodeSelectorOpIn, "nvidia"))
	for i, translated := range InstanceTypes(types) {
		want, got := types[i].Allocatable, model.ResourcesOf(translated.Allocatable())
		if !want.Covers(got) || !got.Covers(want) {
			t.Errorf("%s has room for %v, want %v", translated.Name, got, want)
		}
		if matches := translated.Requirements.Intersects(nvidia) == nil; matches != (types[i].Labels[maker] == "nvidia") {
			t.Errorf("%s: matches a pool of NVIDIA types = %v", translated.Name, matches)
		}
	}
}
