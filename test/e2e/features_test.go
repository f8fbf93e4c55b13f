package e2e

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	autoscalingv1beta1 "tenon.sh/tenon/api/autoscaling/v1beta1"
	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	karpv1alpha1 "tenon.sh/tenon/api/karpenter/v1alpha1"
	"tenon.sh/tenon/internal/ingest"
)

func TestOverlaysSteerTheLaunchAndAConflictIsReported(t *testing.T) {
	c := newCluster(t)
	app := newDeployment("web", 1, "500m")
	app.Spec.Template.Spec.Containers[0].Resources.Limits = corev1.ResourceList{"example.com/fuse": resource.MustParse("1")}
	c.create(newNodeClass(), newPool("default"), app)
	for name, spec := range map[string]string{
		"cheap":  `price: "0.001", requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m-8x-arm64-linux]}]`,
		"fuse-a": `capacity: {example.com/fuse: 9}, requirements: []`,
		"fuse-b": `capacity: {example.com/fuse: 2}, requirements: []`,
	} {
		c.apply(fmt.Sprintf("{apiVersion: karpenter.sh/v1alpha1, kind: NodeOverlay, metadata: {name: %s}, spec: {%s}}", name, spec))
	}
	c.startTenon("--feature-gates=NodeOverlay=true")
	c.waitForRunning("web", 1)
	claim := c.waitForClaims(1)[0]
	got := []string{
		claim.Labels[corev1.LabelInstanceTypeStable], claim.Status.Capacity.Name("example.com/fuse", resource.DecimalSI).String(),
		claim.Annotations[karpv1.AnnotationPriceOverlayApplied], claim.Annotations[karpv1.AnnotationCapacityOverlayApplied],
	}
	if diff := cmp.Diff([]string{"m-8x-arm64-linux", "2", "true", "true"}, got); diff != "" {
		t.Errorf("the claim (-want +got):\n%s", diff)
	}
	loser := &karpv1alpha1.NodeOverlay{ObjectMeta: metav1.ObjectMeta{Name: "fuse-a"}}
	c.waitForReason(loser, &loser.Status.Conditions, karpv1.ConditionValidationSucceeded, "Conflict")
	c.update(loser, func() { loser.Spec.Weight = new(int32(1)) })
	c.waitForReason(loser, &loser.Status.Conditions, karpv1.ConditionReady, karpv1.ConditionReady)
	c.wantClaimsEver(1)
}

func TestABufferKeepsRoomRefillsItAndLetsItGo(t *testing.T) {
	c := newCluster(t)
	pool, app := newPool("default"), newDeployment("web", 0, "3")
	allowTypes(pool, "c-4x-amd64-linux")
	pool.Spec.Disruption.ConsolidateAfter = "0s"
	buffer := &autoscalingv1beta1.CapacityBuffer{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "spare"}, Spec: autoscalingv1beta1.CapacityBufferSpec{
		ScalableRef: &autoscalingv1beta1.ScalableReference{Kind: "Deployment", Name: app.Name}, Replicas: new(int32(1)),
	}}
	c.create(newNodeClass(), pool, buffer)
	tenon := c.startTenon("--feature-gates=CapacityBuffer=true")
	c.waitForReason(buffer, &buffer.Status.Conditions, autoscalingv1beta1.ConditionReadyForProvisioning, "ScalableRefNotFound")
	c.create(app)
	c.waitForReason(buffer, &buffer.Status.Conditions, autoscalingv1beta1.ConditionProvisioning, "FitsExistingCapacity")
	kept := c.waitForNodes(1)[0]

	c.scale(app, 1)
	if pod := c.waitForRunning("web", 1)[0]; pod.Spec.NodeName != kept.Name {
		t.Errorf("the pod runs on %s, and not in the buffer's room", pod.Spec.NodeName)
	}
	c.waitForNodes(2)
	tenon.restart()
	// Both nodes are without pods now, and only one may go.
	c.scale(app, 0)
	c.waitForClaims(1)
	c.update(buffer, func() { buffer.Spec.Replicas = new(int32(0)) })
	c.waitForReason(buffer, &buffer.Status.Conditions, autoscalingv1beta1.ConditionProvisioning, "BufferEmpty")
	c.waitForClaims(0)
	c.wantClaimsEver(2)
}

func TestPodsWithResourceClaimsGetANodeThatWaitsForItsDriver(t *testing.T) {
	c := newCluster(t)
	pool, class := newEC2Pool("default", awsv1.AMIFamilyAL2023)
	allowTypes(pool, "c6a.large", "g4dn.12xlarge")
	app := newDeployment("train", 2, "100m")
	app.Spec.Template.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpus", ResourceClaimTemplateName: new("gpus")}}
	c.apply(`
{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {selectors: [{cel: {expression: 'device.driver == "gpu.nvidia.com"'}}]}}
---
{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: gpus}, spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu, count: 2}}]}}}}`)
	c.create(class, pool, app)
	c.startTenon("--ignore-dra-requests=false")
	claim := c.waitForClaims(1)[0]
	c.waitForReason(claim, &claim.Status.Conditions, karpv1.ConditionInitialized, "DRADriverPoolsNotPublished")

	c.apply(fmt.Sprintf(`{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: gpus}, spec: {
  driver: gpu.nvidia.com, nodeName: %s, pool: {name: p, generation: 1, resourceSliceCount: 1}, devices: [{name: a}, {name: b}, {name: c}, {name: d}]}}`, claim.Status.NodeName))
	c.waitForCondition(claim, karpv1.ConditionInitialized)
	c.waitForRunning("train", 2)
	c.wantClaimsEver(1)

	c.scale(app, 3)
	c.waitForClaims(2)
}

func TestDefaultSpreadsArePlannedFor(t *testing.T) {
	c := newCluster(t)
	c.create(newNodeClass(), newPool("default"), newDeployment("web", 3, "100m"))
	c.waitForPods(3, "refused", ingest.Refused)
	c.startTenon("--scheduler-config={podTopologySpread: {defaultConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}]}}")
	zones := sets.New[string]()
	for _, node := range c.waitForNodes(3) {
		zones.Insert(node.Labels[corev1.LabelTopologyZone])
	}
	if len(zones) != 3 {
		t.Errorf("the nodes are in %v", sets.List(zones))
	}
}
