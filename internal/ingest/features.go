package ingest

import (
	"cmp"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1beta1 "tenon.sh/tenon/api/autoscaling/v1beta1"
	karpv1alpha1 "tenon.sh/tenon/api/karpenter/v1alpha1"
)

// Features are the parts of Karpenter's API that are off until they are asked for.
type Features struct {
	StaticPools, Overlays, Buffers, Devices bool
	DefaultSpreads                          []corev1.TopologySpreadConstraint
}

// AllFeatures is for reading whatever any of them would need.
func AllFeatures() Features {
	return Features{StaticPools: true, Overlays: true, Buffers: true, Devices: true, DefaultSpreads: []corev1.TopologySpreadConstraint{{}}}
}

// Kinds returns one empty object of each kind that the features read.
func (f Features) Kinds() (kinds []client.Object) {
	spreads := len(f.DefaultSpreads) > 0
	if f.Overlays {
		kinds = append(kinds, &karpv1alpha1.NodeOverlay{})
	}
	if f.Buffers {
		kinds = append(kinds, &autoscalingv1beta1.CapacityBuffer{}, &corev1.PodTemplate{}, &appsv1.Deployment{})
	}
	if f.Buffers || spreads {
		kinds = append(kinds, &appsv1.ReplicaSet{}, &appsv1.StatefulSet{})
	}
	if spreads {
		kinds = append(kinds, &corev1.Service{}, &corev1.ReplicationController{})
	}
	if f.Devices {
		kinds = append(kinds, &resourcev1.DeviceClass{}, &resourcev1.ResourceSlice{}, &resourcev1.ResourceClaim{}, &resourcev1.ResourceClaimTemplate{})
	}
	return kinds
}

// Extras holds the objects of those kinds.
type Extras map[reflect.Type]map[types.NamespacedName]client.Object

// Put stores an object or, if it is gone, drops it. It returns the version that it replaces, or nil.
func (e Extras) Put(object client.Object, gone bool) (previous client.Object) {
	kind, key := reflect.TypeOf(object), client.ObjectKeyFromObject(object)
	if e[kind] == nil {
		e[kind] = map[types.NamespacedName]client.Object{}
	}
	if previous, e[kind][key] = e[kind][key], object; gone {
		delete(e[kind], key)
	}
	return previous
}

// All returns the objects of one kind, by namespace and name.
func All[T client.Object](e Extras) (objects []T) {
	for _, object := range e[reflect.TypeFor[T]()] {
		objects = append(objects, object.(T))
	}
	slices.SortFunc(objects, func(a, b T) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return objects
}

func find[T client.Object](e Extras, namespace, name string) (object T, found bool) {
	object, found = e[reflect.TypeFor[T]()][types.NamespacedName{Namespace: namespace, Name: name}].(T)
	return object, found
}
