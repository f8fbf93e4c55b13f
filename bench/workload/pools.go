package workload

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

func generalPool() *karpv1.NodePool {
	return pool("general", oneOf(awsv1.Group+"/instance-category", "c", "m", "r"), newerThan("2"))
}

// cappedPool has only small nodes, so a plan has many of them.
func cappedPool() *karpv1.NodePool {
	return pool("general", oneOf(awsv1.Group+"/instance-category", "c", "m", "r"), newerThan("5"),
		oneOf(awsv1.Group+"/instance-cpu", "4", "8", "16", "32"))
}

func tinyPool() *karpv1.NodePool {
	return pool("general", oneOf(awsv1.Group+"/instance-category", "c", "m", "r"), newerThan("5"), oneOf(awsv1.Group+"/instance-cpu", "4", "8"))
}

func gpuPool() *karpv1.NodePool {
	gpu := pool("gpu", oneOf(awsv1.Group+"/instance-gpu-manufacturer", "nvidia"), newerThan("3"))
	gpu.Spec.Template.Spec.Taints = []corev1.Taint{{Key: string(model.ResourceNVIDIAGPU), Value: "true", Effect: corev1.TaintEffectNoSchedule}}
	return gpu
}

func pool(name string, requirements ...karpv1.Requirement) *karpv1.NodePool {
	p := &karpv1.NodePool{
		TypeMeta:   metav1.TypeMeta{APIVersion: karpv1.Group + "/v1", Kind: "NodePool"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
	}
	p.Spec.Template.Spec.NodeClassRef = karpv1.NodeClassReference{Group: awsv1.Group, Kind: awsv1.KindEC2NodeClass, Name: "default"}
	p.Spec.Template.Spec.Requirements = append([]karpv1.Requirement{
		oneOf(corev1.LabelArchStable, "amd64"),
		oneOf(corev1.LabelOSStable, "linux"),
		oneOf(karpv1.LabelCapacityType, karpv1.CapacityTypeOnDemand),
	}, requirements...)
	return p
}

func oneOf(key string, values ...string) karpv1.Requirement {
	return karpv1.Requirement{Key: key, Operator: "In", Values: values}
}

func newerThan(generation string) karpv1.Requirement {
	return karpv1.Requirement{Key: awsv1.Group + "/instance-generation", Operator: "Gt", Values: []string{generation}}
}
