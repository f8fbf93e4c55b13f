package catalog

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/model"
)

func ec2Ref() karpv1.NodeClassReference {
	return karpv1.NodeClassReference{Group: awsv1.Group, Kind: awsv1.KindEC2NodeClass, Name: "default"}
}

func kwokRef() karpv1.NodeClassReference {
	return karpv1.NodeClassReference{Group: kwokv1alpha1.Group, Kind: kwokv1alpha1.KindKWOKNodeClass, Name: "default"}
}

func builtin(t *testing.T) *Catalog {
	t.Helper()
	c, err := Load("")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func classOf(t *testing.T, spec string) *awsv1.EC2NodeClass {
	t.Helper()
	class := &awsv1.EC2NodeClass{Spec: awsv1.EC2NodeClassSpec{AMIFamily: awsv1.AMIFamilyAL2023}}
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &class.Spec); err != nil {
		t.Fatal(err)
	}
	return class
}

func find(types []*model.InstanceType, name string) *model.InstanceType {
	for _, t := range types {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// figures spells the allocatable pods, CPU, memory and storage.
func figures(t *model.InstanceType) string {
	if t == nil {
		return "not offered"
	}
	list := t.Allocatable.List()
	return fmt.Sprint(list.Pods(), list.Cpu(), list.Memory(), list.StorageEphemeral())
}

func TestClassesChangeFigures(t *testing.T) {
	c := builtin(t)
	for _, test := range []struct{ spec, typeName, want string }{
		{"", "m5.large", "29 1930m 6903Mi 17Gi"},
		{"", "m6g.large", "29 1930m 6844Mi 17Gi"},
		{"", "g5.xlarge", "58 3920m 14162Mi 17Gi"},
		{"kubelet: {maxPods: 110}", "m5.large", "110 1930m 6903Mi 17Gi"},
		{"kubelet: {maxPods: 110, podsPerCore: 4}", "m5.large", "8 1930m 6903Mi 17Gi"},
		{"amiFamily: Bottlerocket, kubelet: {maxPods: 110, podsPerCore: 4}", "m5.large", "110 1930m 6012Mi 17Gi"},
		{"kubelet: {kubeReserved: {cpu: 500m}, systemReserved: {memory: 903Mi}}", "m5.large", "29 1500m 6000Mi 17Gi"},
		{"kubelet: {evictionHard: {memory.available: 100%, nodefs.available: 25%}}", "m5.large", "29 1930m 7003Mi 14Gi"},
		{"kubelet: {evictionSoft: {memory.available: 1Gi}}", "m5.large", "29 1930m 6903Mi 17Gi"},
		{"kubelet: {systemReserved: {memory: 1Ti}}", "m5.large", "29 1930m 0 17Gi"},
		{"blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 100Gi}}]", "m5.large", "29 1930m 6903Mi 89Gi"},
		{"amiFamily: Bottlerocket, blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 100Gi}}]", "m5.large", "29 1930m 6903Mi 17Gi"},
		{"amiFamily: Custom, blockDeviceMappings: [{deviceName: a, ebs: {volumeSize: 100Gi}}, {deviceName: b, ebs: {volumeSize: 50Gi}}]", "m5.large", "29 1930m 6903Mi 44Gi"},
		{"blockDeviceMappings: [{deviceName: b, rootVolume: true, ebs: {volumeSize: 50Gi}}, {deviceName: /dev/xvda, ebs: {volumeSize: 9Gi}}]", "m5.large", "29 1930m 6903Mi 44Gi"},
		{"instanceStorePolicy: RAID0", "m5.large", "29 1930m 6903Mi 17Gi"},
		{"instanceStorePolicy: RAID0", "m5d.large", "29 1930m 6903Mi 66426258176"},
		{"amiFamily: Windows2022", "m5.large", "110 1930m 6012Mi 44Gi"},
		{"amiFamily: Windows2022", "m6g.large", "not offered"},
		{"networkInterfaces: [{networkCardIndex: 0, deviceIndex: 1, interfaceType: efa-only}]", "m5.large", "not offered"},
	} {
		types, err := c.InstanceTypes(ec2Ref(), classOf(t, test.spec))
		if got := figures(find(types, test.typeName)); err != nil || got != test.want {
			t.Errorf("%s with {%s} = %s, %v; want %s", test.typeName, test.spec, got, err, test.want)
		}
	}
}

// The table was computed by others, so agreeing with it checks the formulas that classes rely on.
func TestFormulasGiveTheBuiltinFigures(t *testing.T) {
	types, err := builtin(t).InstanceTypes(ec2Ref(), nil)
	if err != nil || len(types) != 1345 {
		t.Fatalf("%d types, %v", len(types), err)
	}
	for _, it := range types {
		for _, name := range reservable() {
			if got := it.Capacity[name] - (Settings{}).heldBack(name, it.Capacity[name], it.Capacity[corev1.ResourcePods]); got != it.Allocatable[name] {
				t.Errorf("%s: allocatable %s = %d, the table has %d", it.Name, name, got, it.Allocatable[name])
			}
		}
	}
}

func TestWindows(t *testing.T) {
	c := builtin(t)
	types, _ := c.InstanceTypes(ec2Ref(), classOf(t, "amiFamily: Windows2019"))
	for name, addresses := range map[string]int64{"t3.small": 3, "m5.large": 9, "m5.xlarge": 14, "m5.4xlarge": 29, "m5.24xlarge": 49} {
		it := find(types, name)
		if it.Labels[corev1.LabelOSStable] != "windows" || it.Labels[corev1.LabelWindowsBuild] != "10.0.17763" || it.Allocatable[awsv1.ResourcePrivateIPv4] != addresses {
			t.Errorf("%s has labels %v and allocatable %v", name, it.Labels, it.Allocatable)
		}
	}
	if types, _ = c.InstanceTypes(ec2Ref(), nil); find(types, "m5.large").Labels[corev1.LabelOSStable] != "linux" {
		t.Error("a Windows class changed the types of other classes")
	}
}

func TestOfferings(t *testing.T) {
	ec2, _ := builtin(t).InstanceTypes(ec2Ref(), (*awsv1.EC2NodeClass)(nil))
	kwok, _ := builtin(t).InstanceTypes(kwokRef(), nil)
	if len(kwok) != 144 {
		t.Errorf("KWOK has %d types", len(kwok))
	}
	for want, it := range map[string]*model.InstanceType{
		"6 0.096 0.0384 use1-az1 default 29 1930m 6903Mi 17Gi":    find(ec2, "m5.large"),
		"8 0.108589934 0.076012953   64 3900m 8182Mi 20Gi":        find(kwok, "c-4x-amd64-linux"),
		"8 8.599023255 6.019316278   1024 255900m 2097142Mi 20Gi": find(kwok, "m-256x-arm64-windows"),
	} {
		onDemand, spot := it.Offerings[0], it.Offerings[1]
		got := fmt.Sprintf("%d %s %s %s %s %s", len(it.Offerings), onDemand.Price, spot.Price, spot.Labels[awsv1.LabelZoneID], spot.Labels[awsv1.LabelTenancy], figures(it))
		if got != want {
			t.Errorf("%s = %q, want %q", it.Name, got, want)
		}
	}
}

func TestUnchangedClassKeepsItsSlice(t *testing.T) {
	c := builtin(t)
	first := func(spec string) **model.InstanceType {
		types, _ := c.InstanceTypes(ec2Ref(), classOf(t, spec))
		return &types[0]
	}
	before, changed, after := first("kubelet: {maxPods: 9}"), first("kubelet: {maxPods: 8}"), first("role: other, kubelet: {maxPods: 9}")
	if before != after || before == changed {
		t.Error("types should be shared exactly when the settings are the same")
	}
}

func TestBadClasses(t *testing.T) {
	c := builtin(t)
	if _, err := c.InstanceTypes(karpv1.NodeClassReference{Group: "example.com", Kind: "Other"}, nil); !errors.Is(err, ErrUnknownKind) {
		t.Errorf("an unknown kind: %v", err)
	}
	for spec, want := range map[string]string{
		"kubelet: {kubeReserved: {cpu: -1m}}":               "EC2NodeClass default: spec.kubelet.kubeReserved.cpu",
		"kubelet: {evictionHard: {memory.available: 120%}}": "spec.kubelet.evictionHard.memory.available",
	} {
		if _, err := c.InstanceTypes(ec2Ref(), classOf(t, spec)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("{%s}: %v, want %q", spec, err, want)
		}
	}
}
