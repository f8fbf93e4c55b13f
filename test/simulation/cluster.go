package simulation

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// cluster is everybody in Kubernetes but Tenon. They see the server's own state, and act a moment after it changes.
type cluster struct {
	*simulation
	actors []*actor
}

type actor struct {
	act     func()
	slowest time.Duration
	woken   bool
}

func newCluster(s *simulation) *cluster {
	c := &cluster{simulation: s}
	for _, act := range []func(){c.keepReplicas, c.keepDaemons, c.schedule, c.runPods, c.taintByCondition, c.collectGarbage, c.countAllowances} {
		c.actors = append(c.actors, &actor{act: act, slowest: pick(s.timeline, []time.Duration{50 * time.Millisecond, 500 * time.Millisecond, 3 * time.Second})})
	}
	return c
}

func (c *cluster) observe(change) {
	for _, a := range c.actors {
		if !a.woken {
			a.woken = true
			c.after(c.between(time.Millisecond, a.slowest), func() { a.woken = false; a.act() })
		}
	}
}

func (c *cluster) pods() []*corev1.Pod   { return all[*corev1.Pod](c.api.store) }
func (c *cluster) nodes() []*corev1.Node { return all[*corev1.Node](c.api.store) }

func nodeWith(s store, providerID string) *corev1.Node { return named[*corev1.Node](s, providerID) }

func claimWith(s store, providerID string) *karpv1.NodeClaim {
	for _, claim := range all[*karpv1.NodeClaim](s) {
		if claim.Status.ProviderID == providerID {
			return claim
		}
	}
	return nil
}

func isDaemon(pod *corev1.Pod) bool { return pod.OwnerReferences[0].Kind == "DaemonSet" }

func (c *cluster) newPod(owner client.Object, template *corev1.PodTemplateSpec) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: *template.ObjectMeta.DeepCopy(), Spec: *template.Spec.DeepCopy(), Status: corev1.PodStatus{Phase: corev1.PodPending}}
	pod.Namespace, pod.Name = owner.GetNamespace(), owner.GetName()+"-"+c.suffix()
	pod.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: "apps/v1", Kind: resourceOf(owner).Resource, Name: owner.GetName(), UID: owner.GetUID(), Controller: new(true),
	}}
	return pod
}

func (c *cluster) keepReplicas() {
	for _, app := range all[*appsv1.ReplicaSet](c.api.store) {
		pods := slices.DeleteFunc(c.pods(), func(p *corev1.Pod) bool { return p.Labels[labelApp] != app.Name || p.DeletionTimestamp != nil })
		for range int(*app.Spec.Replicas) - len(pods) {
			c.api.create("replicaset", c.newPod(app, &app.Spec.Template))
		}
		for _, pod := range pods[min(len(pods), int(*app.Spec.Replicas)):] {
			c.api.remove("replicaset", pod, podGraceSeconds)
		}
	}
}

// daemonTarget is the node that a DaemonSet's pod is for, or "" for any other pod.
func daemonTarget(pod *corev1.Pod) string {
	if !isDaemon(pod) {
		return ""
	}
	return pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields[0].Values[0]
}

func (c *cluster) keepDaemons() {
	pods := c.pods()
	for _, daemon := range c.scenario.daemons {
		tolerations := append(slices.Clone(daemon.Spec.Template.Spec.Tolerations),
			corev1.Toleration{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule})
		for _, node := range c.nodes() {
			if !toleratesAll(tolerations, node.Spec.Taints) ||
				slices.ContainsFunc(pods, func(p *corev1.Pod) bool { return p.Labels[labelApp] == daemon.Name && daemonTarget(p) == node.Name }) {
				continue
			}
			pod := c.newPod(daemon, &daemon.Spec.Template)
			pod.Spec.Tolerations = tolerations
			pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
					MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node.Name}}},
				}}},
			}}
			c.api.create("daemonset", pod)
		}
	}
}

// collectGarbage deletes the Nodes whose owner is gone, and the pods whose Node is.
func (c *cluster) collectGarbage() {
	for _, node := range c.nodes() {
		if len(node.OwnerReferences) > 0 && named[*karpv1.NodeClaim](c.api.store, node.OwnerReferences[0].Name) == nil {
			c.api.remove("collector", node, 0)
		}
	}
	for _, pod := range c.pods() {
		for _, name := range []string{pod.Spec.NodeName, daemonTarget(pod)} {
			if name != "" && named[*corev1.Node](c.api.store, name) == nil {
				c.api.remove("collector", pod, 0)
			}
		}
	}
}
