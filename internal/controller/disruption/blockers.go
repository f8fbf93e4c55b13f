package disruption

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/taint"
)

// keeps says why no move may begin with a node, or returns "".
func (r *Reconciler) keeps(ctx context.Context, pool *karpv1.NodePool, m lifecycle.Member, pods []corev1.Pod, reason karpv1.DisruptionReason, pdbs pdbSource) (string, error) {
	switch now := r.Clock.Now(); {
	case now.Before(lifecycle.MoveBackoffOf(m.Claim).Until):
		return "its last move was rolled back a short while ago", nil
	case reason == underutilized && now.Before(lifecycle.RestsUntil(m.Claim)):
		return "pods needed it just after a recent move", nil
	}
	if blocker, err := r.moveBlocker(ctx, pool, m, pods, reason, pdbs); err != nil || blocker.Why != "" {
		return blocker.Why, err
	}
	return r.shortOfReplicas(ctx, pool, pods)
}

// moveBlocker applies protections, PDBs and rollouts.
func (r *Reconciler) moveBlocker(ctx context.Context, pool *karpv1.NodePool, m lifecycle.Member, pods []corev1.Pod, reason karpv1.DisruptionReason, source pdbSource) (lifecycle.Blocker, error) {
	// A drain that has a deadline gets past whatever protects the pods that it evicts. A node that is merely old can wait for its expiry.
	if _, bounded := m.Claim.Spec.TerminationGracePeriod.Value(); bounded && reason == drifted && lifecycle.ClaimConditions(m.Claim).IsTrue(karpv1.ConditionDrifted) {
		pods = lifecycle.Unevicted(pods)
	}
	var pdbs []policyv1.PodDisruptionBudget
	var err error
	if len(pods) > 0 {
		if pdbs, err = source(); err != nil {
			return lifecycle.Blocker{}, err
		}
	}
	for _, pdb := range lifecycle.UnpacedPDBs(pods, pdbs) {
		if stopping, err := r.stopsElsewhere(ctx, pdb, m.Node.Name); err != nil || stopping {
			return lifecycle.Blocker{Why: "another pod of PDB " + pdb.Namespace + "/" + pdb.Name + " is stopping with its node"}, err
		}
	}
	surges := func(pod *corev1.Pod) bool {
		deployment, failure := r.surging(ctx, pod, pool)
		if failure != nil {
			err = failure
		}
		return deployment != nil
	}
	blocker := lifecycle.FindBlocker(m.Node, pods, pdbs, surges, r.Clock.Now())
	if err != nil || blocker.Why != "" || reason == drifted {
		return blocker, err
	}
	blocker.Why, err = r.rollout(ctx, pods)
	return blocker, err
}

// stopsElsewhere reports whether a PDB still counts a pod whose node, other than this one, is leaving or gone.
func (r *Reconciler) stopsElsewhere(ctx context.Context, pdb *policyv1.PodDisruptionBudget, here string) (bool, error) {
	selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector)
	if err != nil {
		return false, err
	}
	var pods corev1.PodList
	if err := r.Client.List(ctx, &pods, client.InNamespace(pdb.Namespace), client.MatchingLabelsSelector{Selector: selector}, client.UnsafeDisableDeepCopy); err != nil {
		return false, err
	}
	for _, pod := range lifecycle.Unevicted(pods.Items) {
		if name := pod.Spec.NodeName; name != "" && name != here {
			var node corev1.Node
			if err := r.Client.Get(ctx, client.ObjectKey{Name: name}, &node, client.UnsafeDisableDeepCopy); err != nil || taint.IsLeaving(node.Spec.Taints) {
				return true, client.IgnoreNotFound(err)
			}
		}
	}
	return false, nil
}
