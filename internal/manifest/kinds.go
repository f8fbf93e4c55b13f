package manifest

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1beta1 "tenon.sh/tenon/api/autoscaling/v1beta1"
	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	karpv1alpha1 "tenon.sh/tenon/api/karpenter/v1alpha1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/ingest"
)

// kind is a type of object that is decoded and checked.
type kind struct {
	schema.GroupVersionKind
	goType     reflect.Type
	namespaced bool
	// definition is nil for Kubernetes' own kinds.
	definition func() (*definition, error)
}

type kinds []kind

func newKinds() kinds {
	return kinds{
		kindOf[corev1.Pod](corev1.SchemeGroupVersion).inNamespace(),
		kindOf[corev1.Node](corev1.SchemeGroupVersion),
		kindOf[corev1.Namespace](corev1.SchemeGroupVersion),
		kindOf[corev1.PersistentVolumeClaim](corev1.SchemeGroupVersion).inNamespace(),
		kindOf[corev1.PersistentVolume](corev1.SchemeGroupVersion),
		kindOf[storagev1.StorageClass](storagev1.SchemeGroupVersion),
		kindOf[storagev1.CSINode](storagev1.SchemeGroupVersion),
		kindOf[schedulingv1.PriorityClass](schedulingv1.SchemeGroupVersion),
		kindOf[appsv1.Deployment](appsv1.SchemeGroupVersion).inNamespace(),
		kindOf[appsv1.ReplicaSet](appsv1.SchemeGroupVersion).inNamespace(),
		kindOf[appsv1.StatefulSet](appsv1.SchemeGroupVersion).inNamespace(),
		kindOf[appsv1.DaemonSet](appsv1.SchemeGroupVersion).inNamespace(),
		kindOf[batchv1.Job](batchv1.SchemeGroupVersion).inNamespace(),
		kindOf[policyv1.PodDisruptionBudget](policyv1.SchemeGroupVersion).inNamespace(),
		kindOf[karpv1.NodePool](karpv1.GroupVersion).definedAs("nodepools"),
		kindOf[karpv1.NodeClaim](karpv1.GroupVersion).definedAs("nodeclaims"),
		kindOf[karpv1alpha1.NodeOverlay](karpv1alpha1.GroupVersion).definedAs("nodeoverlays"),
		kindOf[awsv1.EC2NodeClass](awsv1.GroupVersion).definedAs("ec2nodeclasses"),
		kindOf[kwokv1alpha1.KWOKNodeClass](kwokv1alpha1.GroupVersion).definedAs("kwoknodeclasses"),
		kindOf[autoscalingv1beta1.CapacityBuffer](autoscalingv1beta1.GroupVersion).definedAs("capacitybuffers").inNamespace(),
	}
}

// with adds the kinds that are passed over unless a feature needs them.
func (ks kinds) with(features ingest.Features) kinds {
	core, resources := corev1.SchemeGroupVersion, resourcev1.SchemeGroupVersion
	for _, k := range []kind{
		kindOf[corev1.PodTemplate](core).inNamespace(), kindOf[corev1.Service](core).inNamespace(), kindOf[corev1.ReplicationController](core).inNamespace(),
		kindOf[resourcev1.DeviceClass](resources), kindOf[resourcev1.ResourceSlice](resources),
		kindOf[resourcev1.ResourceClaim](resources).inNamespace(), kindOf[resourcev1.ResourceClaimTemplate](resources).inNamespace(),
	} {
		if slices.ContainsFunc(features.Kinds(), func(o client.Object) bool { return reflect.TypeOf(o).Elem() == k.goType }) {
			ks = append(ks, k)
		}
	}
	return ks
}

// withExamined adds the kinds that no plan reads, but whose mistakes are worth finding.
func (ks kinds) withExamined() kinds {
	return append(ks, kindOf[batchv1.CronJob](batchv1.SchemeGroupVersion).inNamespace())
}

func kindOf[T any](version schema.GroupVersion) kind {
	goType := reflect.TypeFor[T]()
	return kind{GroupVersionKind: version.WithKind(goType.Name()), goType: goType}
}

func (k kind) inNamespace() kind {
	k.namespaced = true
	return k
}

// definedAs names the kind's CRD, which is loaded only if an object needs it.
func (k kind) definedAs(plural string) kind {
	k.definition = sync.OnceValues(func() (*definition, error) { return loadDefinition(k.Group, plural) })
	return k
}

// find returns the kind of a document, or nil if it is to be passed over. It
// refuses a type that looks like a slip, lest a workload vanish from the plan.
func (ks kinds) find(d *Document, f *findings) *kind {
	apiVersion, kindField := field.NewPath("apiVersion"), field.NewPath("kind")
	gvk := d.GroupVersionKind()
	if i := slices.IndexFunc(ks, func(k kind) bool { return k.GroupVersionKind == gvk }); i >= 0 {
		return &ks[i]
	}
	if d.Kind == "" {
		f.refuse(kindField, "missing; every object needs an apiVersion and a kind")
		return nil
	}
	if d.Kind == "List" {
		f.refuse(field.NewPath("items"), "a List needs a list of objects here, and Lists nest at most %d deep", maxListDepth)
		return nil
	}
	karpenters := gvk.Group == karpv1.Group || gvk.Group == awsv1.Group
	for _, k := range ks {
		// Other projects have a Job or NodePool of their own, always in a group with a dot.
		ours := karpenters || !strings.Contains(gvk.Group, ".") || nearest(gvk.Group, []string{k.Group}) != ""
		switch {
		case ours && d.Kind == k.Kind && d.APIVersion == "":
			f.refuse(apiVersion, "missing; write %s", k.GroupVersion())
		case ours && d.Kind == k.Kind:
			f.refuse(apiVersion, "%s %s is not supported; convert it to %s", d.APIVersion, d.Kind, k.GroupVersion())
		case gvk.Group == k.Group && nearest(d.Kind, []string{k.Kind}) != "" && !ks.has(d.Kind):
			f.refuse(kindField, "%s has no kind %s; did you mean %s?", d.APIVersion, d.Kind, k.Kind)
		default:
			continue
		}
		return nil
	}
	switch {
	case d.APIVersion == "":
		f.refuse(apiVersion, "missing; every object needs an apiVersion and a kind")
	case karpenters:
		f.refuse(kindField, "%s is not supported; use %s NodePool and %s EC2NodeClass", d.Kind, karpv1.GroupVersion, awsv1.GroupVersion)
	}
	return nil
}

func (ks kinds) has(name string) bool {
	return slices.ContainsFunc(ks, func(k kind) bool { return k.Kind == name })
}
