package main

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	pulseName     = "bench-pulse"
	pulseInterval = 5 * time.Second
)

// pulseUntil creates and deletes a pod that is never scheduled, over and over. Where no pod comes or goes,
// Karpenter looks for savings only every five minutes, and no real cluster is that still.
func pulseUntil(ctx context.Context, c client.Client, end time.Time) error {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: pulseName, Namespace: metav1.NamespaceDefault},
		Spec: corev1.PodSpec{
			Containers:      []corev1.Container{{Name: "pause", Image: "pause"}},
			SchedulingGates: []corev1.PodSchedulingGate{{Name: "bench.tenon.sh/never"}},
		},
	}
	for time.Now().Before(end) {
		if err := create(ctx, c, pod); err != nil {
			return err
		}
		if err := c.Delete(ctx, pod); err != nil {
			return err
		}
		if err := sleep(ctx, min(pulseInterval, time.Until(end))); err != nil {
			return err
		}
	}
	return nil
}
