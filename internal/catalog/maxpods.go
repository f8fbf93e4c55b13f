package catalog

import (
	"fmt"
	"math"

	"github.com/google/cel-go/cel"
	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/model"
)

// expressionCostLimit keeps a runaway expression from stalling every plan.
const expressionCostLimit = 10_000

// podLimit gives the pod limit that a type has unless MaxPods says otherwise.
type podLimit func(*model.InstanceType) int64

// networkPods applies MaxPodsExpression, if there is one. Like nodeadm, it falls
// back to the network's own limit where the result is no count.
func (s Settings) networkPods() (podLimit, error) {
	expression := s.MaxPodsExpression
	if expression == "" {
		return func(t *model.InstanceType) int64 { return t.Capacity[corev1.ResourcePods] }, nil
	}
	env, err := cel.NewEnv(cel.Variable("default_enis", cel.IntType), cel.Variable("ips_per_eni", cel.IntType), cel.Variable("max_pods", cel.IntType))
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(expression)
	if issues.Err() != nil {
		return nil, fmt.Errorf("%q cannot be evaluated from default_enis, ips_per_eni and max_pods: %s", expression, issues.Errors()[0].Message)
	}
	program, err := env.Program(checked, cel.CostLimit(expressionCostLimit))
	if err != nil {
		return nil, err
	}
	return func(t *model.InstanceType) int64 {
		limit, addresses := t.Capacity[corev1.ResourcePods], max(PodAddressesPerInterface(t), 1)
		result, _, err := program.Eval(map[string]any{
			"default_enis": (limit - hostNetworkPods) / addresses,
			"ips_per_eni":  addresses + 1,
			"max_pods":     limit,
		})
		if err != nil {
			return limit
		}
		if pods, ok := result.Value().(int64); ok && pods > 0 && pods <= math.MaxInt32 {
			return pods
		}
		return limit
	}, nil
}
