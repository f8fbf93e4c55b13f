package ingest

import (
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/randfill"
)

// Each field of a pod, its spec and its containers is changed in turn, so that one that shapeOf comes to read is not missed.
func TestPodsThatCompareAlikeHaveOneShape(t *testing.T) {
	filler := randfill.NewWithSeed(1).NilChance(0).NumElements(1, 2).MaxDepth(12).Funcs(
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewQuantity(1+c.Int63n(1000), resource.DecimalSI)
		},
		func(name *corev1.ResourceName, c randfill.Continue) {
			*name = []corev1.ResourceName{"cpu", "memory"}[c.Intn(2)]
		},
		func(policy *corev1.ContainerRestartPolicy, c randfill.Continue) {
			*policy = []corev1.ContainerRestartPolicy{"Always", "Never"}[c.Intn(2)]
		})
	parts := []func(*corev1.Pod) any{
		func(p *corev1.Pod) any { return &p.ObjectMeta }, func(p *corev1.Pod) any { return &p.Spec }, func(p *corev1.Pod) any { return &p.Status },
		func(p *corev1.Pod) any { return &p.Spec.Containers[0] }, func(p *corev1.Pod) any { return &p.Spec.InitContainers[0] },
	}
	alike := 0
	for round := range 4 {
		original := &corev1.Pod{}
		if filler.Fill(&original.Spec); round%2 == 0 {
			original.Spec.Resources, original.Spec.ResourceClaims = nil, nil
		}
		for _, part := range parts {
			for _, field := range reflect.VisibleFields(reflect.TypeOf(part(original)).Elem()) {
				changed := original.DeepCopy()
				filler.Fill(reflect.ValueOf(part(changed)).Elem().FieldByIndex(field.Index).Addr().Interface())
				if sameShape(original, changed) {
					if alike++; seal(shapeOf(withDefaults(original))).ID != seal(shapeOf(withDefaults(changed))).ID {
						t.Errorf("%T.%s changes the shape, and is not compared", part(original), field.Name)
					}
				}
			}
		}
	}
	if alike == 0 {
		t.Error("no two pods compared alike")
	}
}
