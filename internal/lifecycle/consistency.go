package lifecycle

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// leastShare of its estimated capacity is what a node is expected to have.
const leastShare = 0.9

// Consistency compares an initialized Node with its claim's estimate, for each resource that the claim asked for.
func Consistency(claim *karpv1.NodeClaim, node *corev1.Node) metav1.Condition {
	for _, name := range slices.Sorted(maps.Keys(claim.Spec.Resources.Requests)) {
		expected, has := claim.Status.Capacity[name], node.Status.Capacity[name]
		if has.AsApproximateFloat64() < leastShare*expected.AsApproximateFloat64() {
			return False(karpv1.ConditionConsistentStateFound, "ConsistencyCheckFailed",
				fmt.Sprintf("the node has %s %s, and %s was expected", has.String(), name, expected.String()))
		}
	}
	return True(karpv1.ConditionConsistentStateFound)
}
