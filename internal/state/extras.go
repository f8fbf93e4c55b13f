package state

import (
	"reflect"

	resourcev1 "k8s.io/api/resource/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1beta1 "tenon.sh/tenon/api/autoscaling/v1beta1"
	karpv1alpha1 "tenon.sh/tenon/api/karpenter/v1alpha1"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
)

// extraTable holds the objects of the optional features, and converts them again only after a change.
type extraTable struct {
	ingest.Features
	objects ingest.Extras
	// deviceChanges counts those that call for measuring the devices again.
	deviceChanges uint64

	// These are nil while they are out of date.
	spreads *model.DefaultSpreads
	buffers *resolvedBuffers
}

type resolvedBuffers struct {
	all  []ingest.Buffer
	pods []*model.Pod
}

// put reports whether the change may alter a plan. Most are to a workload's status.
func (t *extraTable) put(object client.Object, gone bool) bool {
	previous := t.objects.Put(object, gone)
	edited := gone || previous == nil || previous.GetGeneration() != object.GetGeneration() || object.GetGeneration() == 0
	switch object.(type) {
	case *karpv1alpha1.NodeOverlay:
		return edited
	case *resourcev1.DeviceClass, *resourcev1.ResourceSlice, *resourcev1.ResourceClaim, *resourcev1.ResourceClaimTemplate:
		t.deviceChanges++
		return edited
	case *autoscalingv1beta1.CapacityBuffer:
		t.buffers = nil
		return edited
	default:
		if edited {
			t.spreads, t.buffers = nil, nil
		}
		return edited && t.keepsRoom()
	}
}

func (t *extraTable) keepsRoom() bool {
	return len(t.objects[reflect.TypeFor[*autoscalingv1beta1.CapacityBuffer]()]) > 0
}

func (t *extraTable) addTo(view *View) {
	if t.spreads == nil {
		t.spreads = new(ingest.DefaultSpreads(t.DefaultSpreads, t.objects))
	}
	if t.buffers == nil {
		t.buffers = &resolvedBuffers{}
		t.buffers.all, t.buffers.pods = ingest.Buffers(t.objects)
	}
	view.Spreads, view.Buffers, view.Buffered = *t.spreads, t.buffers.all, t.buffers.pods
}
