package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/deviceplugin"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
)

const reasonNoPlugin = "DevicePluginUnreachable"

func TestAGPUPodWaitsWithAWarningUntilThePluginIsManaged(t *testing.T) {
	c := newCluster(t)
	tenon := c.startTenon()
	c.applyGPUClass("al2023", "")
	c.create(newGPUPool("gpu", "g6e.xlarge", "feaster"), newGPUWorkload("train", 1))
	c.waitForEvent(reasonNoPlugin, "gpu", "feaster=true:NoSchedule")
	c.waitForEvent(reasonNoPlugin, c.pods("train")[0].Name, "--nvidia-device-plugin=manage")
	tenon.waitForLog("feaster=true:NoSchedule")
	claim := c.waitForClaims(1)[0]
	c.waitFor(claim, "the claim to wait for its GPU", func() bool {
		initialized := meta.FindStatusCondition(claim.Status.Conditions, karpv1.ConditionInitialized)
		return initialized != nil && initialized.Reason == lifecycle.ReasonResourceNotRegistered
	})

	// This pod's node shows that the waiting one has been planned again.
	c.create(newGPUPool("cpu", "m5.large"), newPod("web", "1"))
	c.waitForRunning("web", 1)
	if node := c.pods("train")[0].Spec.NodeName; node != "" {
		t.Fatalf("the pod is on %s, which has no plugin", node)
	}

	tenon.restart("--nvidia-device-plugin=manage")
	gpuNode := c.waitForRunning("train", 1)[0].Spec.NodeName
	c.waitForCondition(claim, karpv1.ConditionInitialized)
	if claims := c.claimHistory().names(); len(claims) != 2 {
		t.Errorf("claims %v were made, want one for each pool", claims)
	}
	plugins := c.podHistory().where(func(pod *corev1.Pod) bool { return deviceplugin.IsPlugin(&pod.Spec) })
	if names := plugins.names(); len(names) != 1 || plugins[len(plugins)-1].object.Spec.NodeName != gpuNode {
		t.Errorf("plugin pods %v were made, want one, on %s", names, gpuNode)
	}

	// What the API server defaults is no cause to write.
	if strings.Contains(tenon.log(), "updated the NVIDIA device plugin") {
		t.Error("the DaemonSet was written again")
	}
	tenon.kill()
	c.delete(deviceplugin.DaemonSet(nil, ""))
	node := newNode(gpuNode)
	c.waitFor(node, "the GPU to go with its plugin", func() bool {
		return node.Status.Allocatable.Name(model.ResourceNVIDIAGPU, "").IsZero() && node.Status.Capacity.Name(model.ResourceNVIDIAGPU, "").Value() == 1
	})
}

func TestAnInstalledPluginFollowsAGPUPoolsTaint(t *testing.T) {
	c := newCluster(t)
	plugin, pool, train := deviceplugin.DaemonSet(nil, deviceplugin.DefaultImage), newGPUPool("gpu", "g6e.xlarge", "feaster"), newGPUWorkload("train", 1)
	plugin.Spec.Template.Spec.Affinity = nil
	plugin.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: "own", Operator: corev1.TolerationOpExists}}
	waitForKeys := func(want ...string) {
		t.Helper()
		c.waitFor(plugin, "tolerations of "+strings.Join(want, ", "), func() bool {
			return slices.EqualFunc(plugin.Spec.Template.Spec.Tolerations, want, func(t corev1.Toleration, key string) bool { return t.Key == key })
		})
	}
	c.startTenon("--nvidia-device-plugin=tolerate")
	c.applyGPUClass("al2023", "")
	c.create(plugin, pool)
	waitForKeys("own", "feaster")
	c.create(train)
	c.waitForRunning("train", 1)
	c.scale(train, 0)
	c.waitForRunning("train", 0)

	c.update(pool, func() { pool.Spec.Template.Spec.Taints[0].Key = "faster" })
	waitForKeys("own", "feaster", "faster")
	c.delete(c.waitForClaims(1)[0])
	waitForKeys("own", "faster")
	if warnings := c.events(reasonNoPlugin, ""); len(warnings) > 0 {
		t.Errorf("needless warning: %s", warnings[0].Message)
	}
}

func TestATimeSlicedGPUOnBottlerocketHoldsFourPods(t *testing.T) {
	c := newCluster(t)
	c.applyGPUClass("bottlerocket", `
[settings.kubelet-device-plugins.nvidia]
device-sharing-strategy = "time-slicing"
[settings.kubelet-device-plugins.nvidia.time-slicing]
replicas = 4
rename-by-default = false
`)
	c.startTenon("--nvidia-device-plugin=manage", "--batch-idle-duration=1s")
	c.create(newGPUPool("gpu", "g6e.xlarge", "feaster"), newGPUWorkload("infer", 4))
	c.waitForRunning("infer", 4)
	if claims := c.claimHistory().names(); len(claims) != 1 {
		t.Errorf("claims %v were made, want 1", claims)
	}
	if sets, warnings := listOf[*appsv1.DaemonSet](c, &appsv1.DaemonSetList{}), c.events(reasonNoPlugin, ""); len(sets)+len(warnings) > 0 {
		t.Errorf("there are %d DaemonSets and %d warnings, though the OS brings the plugin", len(sets), len(warnings))
	}
}

// applyGPUClass applies the EC2NodeClass that newGPUPool refers to.
func (c *cluster) applyGPUClass(family, userData string) {
	c.t.Helper()
	c.apply(fmt.Sprintf(`
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: gpu}
spec:
  role: nodes
  amiSelectorTerms: [{alias: %s@latest}]
  subnetSelectorTerms: [{tags: {cluster: test}}]
  securityGroupSelectorTerms: [{tags: {cluster: test}}]
  userData: %q
`, family, userData))
}

// newGPUPool returns a pool of one instance type, tainted <key>=true:NoSchedule for each key.
func newGPUPool(name, instanceType string, taintKeys ...string) *karpv1.NodePool {
	pool := newPool(name)
	spec := &pool.Spec.Template.Spec
	spec.NodeClassRef = karpv1.NodeClassReference{Group: awsv1.Group, Kind: awsv1.KindEC2NodeClass, Name: "gpu"}
	spec.Requirements = append(spec.Requirements, karpv1.Requirement{Key: corev1.LabelInstanceTypeStable, Operator: corev1.NodeSelectorOpIn, Values: []string{instanceType}})
	for _, key := range taintKeys {
		spec.Taints = append(spec.Taints, corev1.Taint{Key: key, Value: "true", Effect: corev1.TaintEffectNoSchedule})
	}
	return pool
}

// newGPUWorkload returns pods of one GPU each that tolerate the taint feaster.
func newGPUWorkload(name string, replicas int32) *appsv1.Deployment {
	deployment := newDeployment(name, replicas, "100m")
	spec := &deployment.Spec.Template.Spec
	spec.Containers[0].Resources.Limits = corev1.ResourceList{model.ResourceNVIDIAGPU: resource.MustParse("1")}
	spec.Tolerations = []corev1.Toleration{{Key: "feaster", Operator: corev1.TolerationOpExists}}
	return deployment
}
