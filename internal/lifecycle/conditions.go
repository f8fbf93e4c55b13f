package lifecycle

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// Reasons that any kind's conditions may carry.
const (
	ReasonAwaitingReconciliation = "AwaitingReconciliation"
	ReasonUnhealthyDependents    = "UnhealthyDependents"
	ReasonReconcilingDependents  = "ReconcilingDependents"
)

// True returns a condition that holds. Its reason is its type.
func True(conditionType string) metav1.Condition {
	return metav1.Condition{Type: conditionType, Status: metav1.ConditionTrue, Reason: conditionType}
}

// TrueBecause returns a condition that holds, with a reason of its own.
func TrueBecause(conditionType, reason, message string) metav1.Condition {
	return metav1.Condition{Type: conditionType, Status: metav1.ConditionTrue, Reason: reason, Message: message}
}

// False returns a condition that has failed.
func False(conditionType, reason, message string) metav1.Condition {
	return metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: reason, Message: message}
}

// Unknown returns a condition that is still awaited.
func Unknown(conditionType, reason, message string) metav1.Condition {
	return metav1.Condition{Type: conditionType, Status: metav1.ConditionUnknown, Reason: reason, Message: message}
}

// Conditions edits an object's conditions in place and keeps Ready in step with them.
type Conditions struct {
	object metav1.Object
	list   *[]metav1.Condition
	// inputs are the types that Ready sums up.
	inputs []string
}

// ConditionsOf edits list, which belongs to object. Ready sums up the inputs.
func ConditionsOf(object metav1.Object, list *[]metav1.Condition, inputs ...string) Conditions {
	return Conditions{object: object, list: list, inputs: inputs}
}

// ClaimConditions edits the conditions of a claim.
func ClaimConditions(claim *karpv1.NodeClaim) Conditions {
	return ConditionsOf(claim, &claim.Status.Conditions,
		karpv1.ConditionLaunched, karpv1.ConditionRegistered, karpv1.ConditionInitialized)
}

// PoolConditions edits the conditions of a pool.
func PoolConditions(pool *karpv1.NodePool) Conditions {
	return ConditionsOf(pool, &pool.Status.Conditions,
		karpv1.ConditionValidationSucceeded, karpv1.ConditionNodeClassReady)
}

// ClassInputs are the conditions that an EC2NodeClass's Ready sums up.
func ClassInputs(reservedCapacity bool) []string {
	inputs := []string{
		awsv1.ConditionAMIsReady, awsv1.ConditionSubnetsReady, awsv1.ConditionSecurityGroupsReady, awsv1.ConditionPlacementGroupReady,
		awsv1.ConditionInstanceProfileReady, awsv1.ConditionValidationSucceeded,
	}
	if reservedCapacity {
		inputs = append(inputs, awsv1.ConditionCapacityReservationsReady)
	}
	return inputs
}

// Get returns the condition of that type, or nil.
func (c Conditions) Get(conditionType string) *metav1.Condition {
	return meta.FindStatusCondition(*c.list, conditionType)
}

// IsTrue reports whether the condition is there and holds.
func (c Conditions) IsTrue(conditionType string) bool {
	return meta.IsStatusConditionTrue(*c.list, conditionType)
}

// Set stores a condition and reports whether anything changed. Its transition
// time becomes now only if its status is new.
func (c Conditions) Set(condition metav1.Condition, now time.Time) bool {
	changed := c.seed()
	changed = c.put(condition, now) || changed
	return c.put(c.ready(), now) || changed
}

// Clear removes a condition and reports whether it was there. Ready and its
// inputs are always present, so they are left alone.
func (c Conditions) Clear(conditionType string) bool {
	if conditionType == karpv1.ConditionReady || slices.Contains(c.inputs, conditionType) {
		return false
	}
	return meta.RemoveStatusCondition(c.list, conditionType)
}

// seed adds the inputs of Ready that nobody has set yet.
func (c Conditions) seed() (changed bool) {
	for _, input := range c.inputs {
		if c.Get(input) == nil {
			c.put(Unknown(input, ReasonAwaitingReconciliation, "not looked at yet"), c.object.GetCreationTimestamp().Time)
			changed = true
		}
	}
	return changed
}

func (c Conditions) put(condition metav1.Condition, now time.Time) bool {
	condition.ObservedGeneration = c.object.GetGeneration()
	// The API server keeps whole seconds, and SetStatusCondition would read the wall clock for a zero time.
	if now.IsZero() {
		now = time.Unix(0, 0)
	}
	condition.LastTransitionTime = metav1.NewTime(now.Truncate(time.Second))
	return meta.SetStatusCondition(c.list, condition)
}

func (c Conditions) ready() metav1.Condition {
	var offenders []string
	failed := false
	for _, input := range c.inputs {
		condition := c.Get(input)
		// Deleting an object raises its generation, though its spec stays the same.
		current := condition.ObservedGeneration == c.object.GetGeneration() || c.object.GetDeletionTimestamp() != nil
		if condition.Status != metav1.ConditionTrue || !current {
			offenders = append(offenders, input+"="+string(condition.Status))
		}
		failed = failed || current && condition.Status == metav1.ConditionFalse
	}
	switch message := strings.Join(offenders, ", "); {
	case failed:
		return False(karpv1.ConditionReady, ReasonUnhealthyDependents, message)
	case len(offenders) > 0:
		return Unknown(karpv1.ConditionReady, ReasonReconcilingDependents, message)
	default:
		return True(karpv1.ConditionReady)
	}
}
