package sim

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

func TestANodeIsWhatThePlannerExpectedOfItsUserData(t *testing.T) {
	const nodeConfig = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  kubelet:\n"
	const sharing = "[settings.kubelet-device-plugins.nvidia]\ndevice-sharing-strategy = 'time-slicing'\ntime-slicing = {replicas = 4, rename-by-default = false}"
	for name, test := range map[string]struct {
		family   awsv1.AMIFamily
		userData string
		// want is part of what a g5.xlarge has allocatable: by default 58 pods and 14162Mi.
		want model.Resources
	}{
		"AL2":                          {awsv1.AMIFamilyAL2, "", model.Resources{"pods": 58, "memory": 14162 << 20}},
		"Windows":                      {awsv1.AMIFamilyWindows2022, "", model.Resources{"pods": 110}},
		"AL2023 with a pod limit":      {awsv1.AMIFamilyAL2023, nodeConfig + "    config: {maxPods: 20}", model.Resources{"pods": 20, "memory": 14162 << 20}},
		"AL2023 with a flag":           {awsv1.AMIFamilyAL2023, nodeConfig + "    flags: [--system-reserved=memory=162Mi]", model.Resources{"memory": 14000 << 20}},
		"AL2023 with an expression":    {awsv1.AMIFamilyAL2023, nodeConfig + "    maxPodsExpression: (default_enis - 1) * (ips_per_eni - 1) + 2", model.Resources{"pods": 44, "memory": (14162 + 14*11) << 20}},
		"Bottlerocket, more pods":      {awsv1.AMIFamilyBottlerocket, "settings.kubernetes.max-pods = 110", model.Resources{"pods": 110, "memory": (14162 - 52*11) << 20}},
		"Bottlerocket with eviction":   {awsv1.AMIFamilyBottlerocket, "settings.kubernetes.eviction-hard.'memory.available' = '1100Mi'", model.Resources{"memory": 13162 << 20}},
		"Bottlerocket, GPUs in slices": {awsv1.AMIFamilyBottlerocket, sharing, model.Resources{model.ResourceNVIDIAGPU: 4}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProvider(t, &awsv1.EC2NodeClass{ObjectMeta: named("own"), Spec: awsv1.EC2NodeClassSpec{AMIFamily: test.family, UserData: &test.userData}})
			claim := newClaim("a", "own", nil)
			claim.Labels = map[string]string{"team": "red", "node-role.kubernetes.io/worker": ""}
			claim.Spec.Requirements = []karpv1.Requirement{{Key: corev1.LabelInstanceTypeStable, Operator: corev1.NodeSelectorOpIn, Values: []string{"g5.xlarge"}}}
			node, _ := boot(t, p, claim)
			instance, err := p.Get(t.Context(), node.Spec.ProviderID)
			must(t, err)

			for resource, want := range test.want {
				if got := instance.Allocatable[resource]; got != want {
					t.Errorf("planned with %d %s, want %d", got, resource, want)
				}
			}
			if test.family != awsv1.AMIFamilyBottlerocket {
				delete(instance.Allocatable, model.ResourceNVIDIAGPU) // until a plugin runs
			}
			if diff := cmp.Diff(model.ResourcesOf(instance.Allocatable.List()), model.ResourcesOf(node.Status.Allocatable)); diff != "" {
				t.Errorf("allocatable (-planned +node):\n%s", diff)
			}
			if _, restricted := node.Labels["node-role.kubernetes.io/worker"]; restricted || node.Labels["team"] != "red" || len(node.Spec.Taints) != 3 {
				t.Errorf("joined with %v and %v", node.Labels, node.Spec.Taints)
			}
		})
	}
}
