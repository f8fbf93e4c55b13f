package lifecycle

import (
	"testing"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

func TestOnlyAnInheritedNodeInAStillPoolIsSparedStarvation(t *testing.T) {
	for _, c := range []struct {
		price string
		terms karpv1.Disruption
		want  bool
	}{
		{"", karpv1.Disruption{ConsolidateAfter: karpv1.Never}, true},
		{"", karpv1.Disruption{ConsolidateAfter: "0s", ConsolidationPolicy: karpv1.ConsolidationPolicyWhenEmpty}, true},
		{"", karpv1.Disruption{ConsolidateAfter: "0s"}, false},
		{"0.1", karpv1.Disruption{ConsolidateAfter: karpv1.Never}, false},
	} {
		pool, claim := &karpv1.NodePool{}, &karpv1.NodeClaim{}
		pool.Spec.Disruption, claim.Annotations = c.terms, map[string]string{model.AnnotationHourlyPrice: c.price}
		if got := WhyStarvedNodeStays(pool, claim) != ""; got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
