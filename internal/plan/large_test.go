package plan_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
)

// Small worlds never reach the bulk step. These have hundreds of nodes.
func TestLargePlansKeepEveryRule(t *testing.T) {
	t.Parallel()
	for seed := range uint64(30) {
		w, d := generate(seed), dice{rand.New(rand.NewPCG(seed, 3))}
		w.Nodes, w.Pods, w.Storage = nil, nil, ingest.StorageObjects{}
		for i := range 8 {
			template := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespaces()[0], Labels: map[string]string{"app": fmt.Sprint(i % 4)}}}
			template.Spec.Tolerations, template.Spec.Affinity = d.tolerations(), &corev1.Affinity{}
			d.size(&template.Spec)
			own := &metav1.LabelSelector{MatchLabels: template.Labels}
			switch d.IntN(4) {
			case 0:
				template.Spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: hostKey, LabelSelector: own}}}
			case 1:
				template.Spec.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: d.nodeSelector()}
			}
			for n := range 20 + d.IntN(60) {
				w.Pods = append(w.Pods, template.DeepCopy())
				w.Pods[len(w.Pods)-1].Name = fmt.Sprintf("work-%d-%d", i, n)
			}
		}
		decided := plan.Provision(w.snapshot(t), plan.Options{})
		placed, used := len(decided.Unschedulable), map[*model.Pool]model.Resources{}
		for _, planned := range decided.NewNodes {
			node, pods := launched("new", planned, d.anyChoice(planned)), w.podsOf(planned.Pods)
			if err := w.holds(node, pods); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			var bound []binding
			for _, pod := range pods {
				if repelled(binding{pod, node}, bound) {
					t.Fatalf("seed %d: %s shares a node with a pod that it must keep away from", seed, pod.Name)
				}
				bound = append(bound, binding{pod, node})
			}
			total := model.Resources{"nodes": 1, "cpu": node.Status.Capacity.Cpu().MilliValue()}
			total.Add(used[planned.Pool])
			used[planned.Pool], placed = total, placed+len(pods)
			for name, limit := range planned.Pool.Limits {
				if total[name] > limit {
					t.Fatalf("seed %d: %s passes its limit on %s", seed, planned.Pool.Name, name)
				}
			}
		}
		if placed != len(w.Pods) {
			t.Errorf("seed %d: %d of %d pods are accounted for", seed, placed, len(w.Pods))
		}
	}
}
