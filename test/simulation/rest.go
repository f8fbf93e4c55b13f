package simulation

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// disorder returns the first thing that keeps the cluster from being at rest, or nil. Causes come before their effects.
func (j *judge) disorder() *Violation {
	for _, check := range []struct {
		invariant Invariant
		find      func() string
	}{
		{NoFinalizerLeft, j.heldObject}, {NoInstanceLeft, j.strayInstance}, {NoTaintLeft, j.strayTaint},
		{NoClaimLeft, j.strayClaim}, {FeasiblePodsRun, j.strandedPod},
	} {
		if detail := check.find(); detail != "" {
			return &Violation{Invariant: check.invariant, At: j.now, Detail: detail}
		}
	}
	return nil
}

func (j *judge) heldObject() string {
	for _, claim := range all[*karpv1.NodeClaim](j.api.store) {
		if claim.DeletionTimestamp != nil {
			return "a finalizer holds NodeClaim " + claim.Name
		}
	}
	for _, node := range j.cluster.nodes() {
		if node.DeletionTimestamp != nil {
			return "a finalizer holds Node " + node.Name
		}
	}
	return ""
}

func (j *judge) strayInstance() string {
	for _, m := range j.cloud.running {
		if claimWith(j.api.store, m.ProviderID) == nil {
			return "no claim has " + m.ProviderID
		}
	}
	for _, node := range j.cluster.nodes() {
		if j.cloud.with(node.Name) == nil {
			return "Node " + node.Name + " has outlived its instance"
		}
	}
	return ""
}

func (j *judge) strayTaint() string {
	for _, node := range j.cluster.nodes() {
		for _, key := range []string{karpv1.TaintKeyUnregistered, karpv1.TaintKeyDisrupted, taint.KeyReserved} {
			if hasTaint(node.Spec.Taints, key) {
				return node.Name + " has the taint " + key
			}
		}
	}
	return ""
}

func (j *judge) strayClaim() string {
	for _, claim := range all[*karpv1.NodeClaim](j.api.store) {
		node := nodeWith(j.api.store, claim.Status.ProviderID)
		if node == nil || !isReady(node) || node.Labels[karpv1.LabelInitialized] != "true" {
			return claim.Name + " has no initialized node"
		}
		if !slices.ContainsFunc(j.cluster.pods(), func(p *corev1.Pod) bool { return p.Spec.NodeName == node.Name && !isDaemon(p) }) {
			return fmt.Sprintf("%s keeps the empty node %s", claim.Name, node.Name)
		}
	}
	return ""
}

func (j *judge) strandedPod() string {
	for _, pod := range j.cluster.pods() {
		if isDaemon(pod) || pod.Status.Phase == corev1.PodRunning {
			continue
		}
		if pod.Spec.NodeName != "" {
			return pod.Name + " has not started on " + pod.Spec.NodeName
		}
		for _, pool := range j.scenario.pools {
			if remedy := j.remedy(pod, pool); remedy != "" {
				return fmt.Sprintf("%s is pending, though %s could launch %s", pod.Name, pool.Name, remedy)
			}
		}
	}
	return ""
}

// remedy names a node that the pool's limits allow and that the scheduler would put the pod on.
func (j *judge) remedy(pod *corev1.Pod, pool *karpv1.NodePool) string {
	const name = "imagined"
	taints, pods := pool.Spec.Template.Spec.Taints, j.cluster.pods()
	for _, daemon := range j.scenario.daemons {
		if spec := daemon.Spec.Template.Spec; toleratesAll(spec.Tolerations, taints) {
			spec.NodeName = name
			pods = append(pods, &corev1.Pod{Spec: spec})
		}
	}
	for _, it := range j.scenario.types {
		used := j.usage(pool.Name)
		used.Add(it.Capacity)
		used[model.ResourceNodes]++
		if !withinLimits(pool, used) {
			continue
		}
		for _, offering := range it.Offerings {
			node := &corev1.Node{
				ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{karpv1.LabelNodePool: pool.Name}},
				Spec:       corev1.NodeSpec{Taints: taints},
				Status:     corev1.NodeStatus{Allocatable: j.cloud.trueAllocatable(it.Capacity, it.Allocatable)},
			}
			maps.Copy(node.Labels, offering.Labels)
			if takes(node, pod, pods) && keepsSpread(pod, node, append(j.cluster.nodes(), node), pods) {
				return it.Name + " in zone " + offering.Zone
			}
		}
	}
	return ""
}
