package ingest

import (
	"cmp"
	"fmt"
	"math"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	autoscalingv1beta1 "tenon.sh/tenon/api/autoscaling/v1beta1"
	"tenon.sh/tenon/internal/model"
)

// maxBufferPods bounds the imaginary pods of one buffer.
const maxBufferPods = 10_000

// The reasons why a buffer keeps no room.
const (
	reasonNoTemplate = "PodTemplateNotFound"
	reasonNoScalable = "ScalableRefNotFound"
	reasonUnresolved = "ResolutionFailed"
)

// Buffer is what a CapacityBuffer amounts to.
type Buffer struct {
	Object *autoscalingv1beta1.CapacityBuffer
	Pods   []*model.Pod
	// Template is the PodTemplate that it names, if any.
	Template *corev1.PodTemplate
	// Reason and Message are set if it could not be resolved.
	Reason, Message string
}

// Buffers resolves every buffer that is not being deleted.
func Buffers(extras Extras) (buffers []Buffer, pods []*model.Pod) {
	for _, object := range All[*autoscalingv1beta1.CapacityBuffer](extras) {
		if object.DeletionTimestamp != nil {
			continue
		}
		b := Buffer{Object: object}
		if template, scale := b.lookUp(extras); template != nil {
			b.imagine(template, scale)
		}
		buffers, pods = append(buffers, b), append(pods, b.Pods...)
	}
	return buffers, pods
}

// lookUp returns the pods' template, or nil, and how many replicas their workload has.
func (b *Buffer) lookUp(extras Extras) (*corev1.PodTemplateSpec, int32) {
	namespace, spec := b.Object.Namespace, b.Object.Spec
	if ref := spec.PodTemplateRef; ref != nil {
		if b.Template, _ = find[*corev1.PodTemplate](extras, namespace, ref.Name); b.Template != nil {
			return &b.Template.Template, 0
		}
		b.Reason, b.Message = reasonNoTemplate, fmt.Sprintf("there is no PodTemplate %s in the namespace %s", ref.Name, namespace)
		return nil, 0
	}
	ref := ptr.Deref(spec.ScalableRef, autoscalingv1beta1.ScalableReference{})
	switch cmp.Or(ref.APIGroup, appsv1.GroupName) + "/" + ref.Kind {
	case "apps/Deployment":
		if o, found := find[*appsv1.Deployment](extras, namespace, ref.Name); found {
			return &o.Spec.Template, ptr.Deref(o.Spec.Replicas, 1)
		}
	case "apps/StatefulSet":
		if o, found := find[*appsv1.StatefulSet](extras, namespace, ref.Name); found {
			return &o.Spec.Template, ptr.Deref(o.Spec.Replicas, 1)
		}
	case "apps/ReplicaSet":
		if o, found := find[*appsv1.ReplicaSet](extras, namespace, ref.Name); found {
			return &o.Spec.Template, ptr.Deref(o.Spec.Replicas, 1)
		}
	default:
		b.Reason, b.Message = reasonUnresolved, "set podTemplateRef, or a scalableRef to a Deployment, StatefulSet or ReplicaSet"
		return nil, 0
	}
	b.Reason, b.Message = reasonNoScalable, fmt.Sprintf("there is no %s %s in the namespace %s", ref.Kind, ref.Name, namespace)
	return nil, 0
}

// imagine makes pods that yield to every real one, and have no volumes.
func (b *Buffer) imagine(template *corev1.PodTemplateSpec, scale int32) {
	shape := shapeOf(podFrom(b.Object.Namespace, template))
	shape.Priority = math.MinInt32
	count, bounded := bufferSize(b.Object.Spec, scale, shape.Requests)
	if !bounded || count > maxBufferPods {
		b.Reason, b.Message = reasonUnresolved, fmt.Sprintf("set replicas, percentage, or limits on what the pods request, so that they come to at most %d", maxBufferPods)
		return
	}
	seal(shape)
	for i := range count {
		name := fmt.Sprintf("%s (buffer %d)", b.Object.Name, i)
		b.Pods = append(b.Pods, &model.Pod{Name: name, UID: types.UID(b.Object.Namespace + "/" + name), Shape: shape, Buffer: b.Object.Name, Workload: true})
	}
}

// bufferSize is the larger of the replicas and the percentage, rounded up, as far as the limits go.
func bufferSize(spec autoscalingv1beta1.CapacityBufferSpec, scale int32, requests model.Resources) (count int64, bounded bool) {
	count = math.MaxInt64
	if spec.Replicas != nil || spec.Percentage != nil && spec.ScalableRef != nil {
		count = max(int64(ptr.Deref(spec.Replicas, 0)), (int64(ptr.Deref(spec.Percentage, 0))*int64(scale)+99)/100)
	}
	for name, limit := range model.ResourcesOf(spec.Limits) {
		if requests[name] > 0 {
			count = min(count, limit/requests[name])
		}
	}
	return count, count < math.MaxInt64
}
