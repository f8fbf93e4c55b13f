package deviceplugin_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/deviceplugin"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

func TestIsPlugin(t *testing.T) {
	const image = deviceplugin.DefaultImage
	for name, test := range map[string]struct {
		container corev1.Container
		want      bool
	}{
		"ours and the static manifest": {deviceplugin.DaemonSet(nil, "example.com/anything").Spec.Template.Spec.Containers[0], true},
		"the Helm chart":               {corev1.Container{Name: "nvidia-device-plugin-ctr", Image: image, Command: []string{"nvidia-device-plugin"}}, true},
		"the GPU operator":             {corev1.Container{Name: "nvidia-device-plugin", Image: image, Command: []string{"/bin/bash", "-c"}}, true},
		"a mirror":                     {corev1.Container{Name: "main", Image: "example.com:5000/mirror/k8s-device-plugin:v1-amd64@sha256:00"}, true},
		"a flattened mirror":           {corev1.Container{Name: "main", Image: "example.com/nvidia-k8s-device-plugin"}, true},
		"a renamed image":              {corev1.Container{Name: "main", Image: "example.com/gpu", Command: []string{"/usr/bin/nvidia-device-plugin"}}, true},
		"feature discovery":            {corev1.Container{Name: "gpu-feature-discovery-ctr", Image: image, Command: []string{"/usr/bin/gpu-feature-discovery"}}, false},
		"the MPS daemon":               {corev1.Container{Name: "mps-control-daemon-ctr", Image: image, Command: []string{"mps-control-daemon"}}, false},
		"the operator's validator":     {corev1.Container{Name: "nvidia-device-plugin-validator", Image: "nvcr.io/nvidia/gpu-operator-validator"}, false},
		"AMD's plugin":                 {corev1.Container{Name: "main", Image: "rocm/k8s-device-plugin"}, false},
		"EFA's plugin":                 {corev1.Container{Name: "main", Image: "example.com/eks/aws-efa-k8s-device-plugin:v1"}, false},
		"a CUDA workload":              {corev1.Container{Name: "main", Image: "nvcr.io/nvidia/cuda:12"}, false},
	} {
		if got := deviceplugin.IsPlugin(&corev1.PodSpec{Containers: []corev1.Container{{Name: "sidecar"}, test.container}}); got != test.want {
			t.Errorf("%s: IsPlugin = %v", name, got)
		}
	}
}

func TestObstacle(t *testing.T) {
	plugin := func(name, tolerated string, required ...model.Requirement) model.DaemonSet {
		shape := &model.Shape{Namespace: "gpu", Tolerations: []corev1.Toleration{{Key: tolerated, Value: "true"}}}
		if len(required) > 0 {
			shape.NodeTerms = model.NodeTerms{required}
		}
		return model.DaemonSet{Name: name, Shape: shape}
	}
	type plugins = []model.DaemonSet
	labels := model.LookupIn(map[string]string{"team": "ml", "nvidia.com/gpu.deploy.device-plugin": "false", karpv1.LabelInitialized: "true"})
	for name, test := range map[string]struct {
		plugins plugins
		taints  string
		want    []string
	}{
		"none installed":     {nil, "feaster=true:NoSchedule", []string{"none is installed", "=manage", "feaster=true:NoSchedule"}},
		"tolerated":          {plugins{plugin("a", "feaster")}, "feaster=true:NoSchedule", nil},
		"another value":      {plugins{plugin("a", "feaster")}, "feaster=no:NoExecute,b:NoSchedule", []string{"gpu/a", "feaster=no:NoExecute, b:NoSchedule", "=tolerate"}},
		"a soft taint":       {plugins{plugin("a", "other")}, "feaster=true:PreferNoSchedule", nil},
		"one of two reaches": {plugins{plugin("a", "other"), plugin("b", "feaster")}, "feaster=true:NoSchedule", nil},
		"a selector":         {plugins{plugin("a", "other", model.In("team", "cv"))}, "feaster=true:NoSchedule", []string{"team In [cv]", "feaster=true:NoSchedule"}},
		"the nearer of two":  {plugins{plugin("a", "x", model.In("team", "cv")), plugin("b", "x")}, "feaster=true:NoSchedule", []string{"gpu/b does not tolerate"}},
		"discovered labels":  {plugins{plugin("a", "x", model.In("nvidia.com/gpu.present", "true"), model.In("feature.node.kubernetes.io/pci-10de.present", "true"))}, "", nil},
		"opted out":          {plugins{plugin("a", "x", model.In("nvidia.com/gpu.deploy.device-plugin", "true"))}, "", []string{"gpu.deploy.device-plugin"}},
		"a deadlock":         {plugins{plugin("a", "x", model.In(karpv1.LabelInitialized, "true"))}, "", []string{karpv1.LabelInitialized}},
	} {
		taints, err := taint.ParseList(test.taints)
		if err != nil {
			t.Fatal(err)
		}
		got := deviceplugin.Obstacle(test.plugins, labels, taints)
		if test.want == nil && got != "" {
			t.Errorf("%s: unexpected obstacle %q", name, got)
		}
		for _, want := range test.want {
			if !strings.Contains(got, want) {
				t.Errorf("%s: %q does not mention %q", name, got, want)
			}
		}
	}
}

func TestARegisteredNodeIsJudgedByItsOwnLabels(t *testing.T) {
	const key = "nvidia.com/gpu.present"
	plugins := []model.DaemonSet{{Name: "helm", Shape: &model.Shape{NodeTerms: model.NodeTerms{{model.In(key, "true")}}}}}
	if got := deviceplugin.ObstacleOnNode(plugins, &model.Node{}); !strings.Contains(got, key) || !strings.Contains(got, "feature discovery") {
		t.Errorf("without the label: %q", got)
	}
	if got := deviceplugin.ObstacleOnNode(plugins, &model.Node{Labels: map[string]string{key: "true"}}); got != "" {
		t.Errorf("with the label: %q", got)
	}
}
