package main

import (
	"fmt"
	"slices"
	"strings"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// contender is a controller under one consolidation policy.
type contender struct {
	name, title string
	isKarpenter bool
	policy      karpv1.ConsolidationPolicy
}

func chooseContenders(names string) ([]contender, error) {
	all := []contender{
		{"tenon", "Tenon", false, karpv1.ConsolidationPolicyWhenEmptyOrUnderutilized},
		{"karpenter", "Karpenter", true, karpv1.ConsolidationPolicyWhenEmptyOrUnderutilized},
		{"balanced", "Karpenter, Balanced", true, karpv1.ConsolidationPolicyBalanced},
	}
	var chosen []contender
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(all, func(c contender) bool { return c.name == strings.TrimSpace(name) })
		if i < 0 {
			return nil, fmt.Errorf("-only: no contender is named %q; choose from tenon, karpenter, balanced", name)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}
