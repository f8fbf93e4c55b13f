package deviceplugin

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// sampleTypes have names that begin with "nvidia" if they need the plugin.
func sampleTypes() []*model.InstanceType {
	machine := func(name, os, manufacturer string, gpus int64) *model.InstanceType {
		labels := map[string]string{corev1.LabelInstanceTypeStable: name, corev1.LabelOSStable: os}
		if manufacturer != "" {
			labels[awsv1.LabelGPUManufacturer] = manufacturer
		}
		return &model.InstanceType{Name: name, Labels: labels, Capacity: model.Resources{model.ResourceNVIDIAGPU: gpus}, Offerings: []model.Offering{{Unavailable: true}}}
	}
	return []*model.InstanceType{
		machine("cpu", "linux", "", 0), machine("amd", "linux", "amd", 0), machine("windows", "windows", "nvidia", 1),
		machine("nvidia-metal", "linux", "nvidia", 8), machine("nvidia-slice", "linux", "nvidia", 0), machine("nvidia-unlabelled", "linux", "", 1),
	}
}

func samplePool(name, class string, types ...string) *model.Pool {
	return &model.Pool{
		Name:          name,
		Labels:        map[string]string{karpv1.LabelNodePool: name, "karpenter.k8s.aws/ec2nodeclass": class},
		Requirements:  model.Requirements{model.In(corev1.LabelInstanceTypeStable, types...)},
		InstanceTypes: sampleTypes(),
	}
}

func someTaints(random *rand.Rand) []corev1.Taint {
	var taints []corev1.Taint
	for range random.IntN(3) {
		taints = append(taints, corev1.Taint{
			Key:    []string{"team", "example.com/cold", keyGPUTaint, "CriticalAddonsOnly"}[random.IntN(4)],
			Value:  []string{"", "ml", "cv"}[random.IntN(3)],
			Effect: []corev1.TaintEffect{"NoSchedule", "PreferNoSchedule", "NoExecute"}[random.IntN(3)],
		})
	}
	return taints
}

// someFleet also returns the taints that the plugin must tolerate, and whether each node needs it.
func someFleet(random *rand.Rand) (groups []Group, needed []corev1.Taint, needs map[*corev1.Node]bool) {
	needs = map[*corev1.Node]bool{}
	for i := range random.IntN(6) {
		types := slices.DeleteFunc(sampleTypes(), func(*model.InstanceType) bool { return random.IntN(3) > 0 })
		class := []string{"a", "b", "bundled"}[random.IntN(3)]
		pool := samplePool(fmt.Sprint("pool-", i), class)
		pool.Taints, pool.StartupTaints = someTaints(random), someTaints(random)
		for _, machine := range types {
			pool.Requirements[0].Values = append(pool.Requirements[0].Values, machine.Name)
			node := &corev1.Node{Spec: corev1.NodeSpec{Taints: slices.Concat(pool.Taints, pool.StartupTaints)}}
			node.Labels = maps.Clone(pool.Labels)
			maps.Copy(node.Labels, machine.Labels)
			if needs[node] = class != "bundled" && machine.Name[0] == 'n'; needs[node] {
				needed = append(needed, node.Spec.Taints...)
			}
		}
		if group, ok := GroupOf(pool, class == "bundled"); ok {
			groups = append(groups, group)
		}
	}
	return groups, needed, needs
}

func TestThePluginReachesEveryNVIDIANodeAndNoOther(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		groups, needed, needs := someFleet(random)

		before := encoded(t, groups)
		spec := DaemonSet(groups, DefaultImage).Spec.Template.Spec
		for node, want := range needs {
			selected, err := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: spec}).Match(node)
			if selected != want || err != nil {
				t.Fatalf("seed %d: node %v: selected is %t (%v), want %t", seed, node.Labels, selected, err, want)
			}
			for _, taint := range node.Spec.Taints {
				builtIn := taint.Key == "CriticalAddonsOnly" || taint.Key == keyGPUTaint && taint.Effect == "NoSchedule"
				tolerated := schedulinghelpers.TolerationsTolerateTaint(logr.Discard(), spec.Tolerations, &taint, false)
				if tolerated != (builtIn || slices.Contains(needed, taint)) {
					t.Fatalf("seed %d: %s: tolerated is %t with %v", seed, taint.ToString(), tolerated, spec.Tolerations)
				}
			}
		}
		if encoded(t, groups) != before {
			t.Fatalf("seed %d: DaemonSet changed its groups", seed)
		}

		want := encoded(t, DaemonSet(groups, DefaultImage))
		random.Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
		for _, group := range groups {
			slices.Reverse(group.Taints)
			slices.Reverse(group.Nodes)
		}
		if diff := cmp.Diff(want, encoded(t, DaemonSet(groups, DefaultImage))); diff != "" {
			t.Fatalf("seed %d: the order of the input shows (-want +got):\n%s", seed, diff)
		}
	}
}

func encoded(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestAnotherPoolOrTypeDoesNotRestartThePlugin(t *testing.T) {
	first, _ := GroupOf(samplePool("first", "gpu", "nvidia-metal"), false)
	pool := samplePool("second", "gpu", "nvidia-new", "cpu")
	pool.InstanceTypes = append(pool.InstanceTypes, &model.InstanceType{
		Name:      "nvidia-new",
		Labels:    map[string]string{corev1.LabelInstanceTypeStable: "nvidia-new", awsv1.LabelGPUManufacturer: "nvidia"},
		Offerings: []model.Offering{{}},
	})
	second, ok := GroupOf(pool, false)
	if !ok {
		t.Fatal("the second pool has no group")
	}
	if diff := cmp.Diff(DaemonSet([]Group{first}, DefaultImage), DaemonSet([]Group{first, second}, DefaultImage)); diff != "" {
		t.Errorf("the DaemonSet changed (-before +after):\n%s", diff)
	}
}
