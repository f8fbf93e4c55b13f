package ingest

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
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
