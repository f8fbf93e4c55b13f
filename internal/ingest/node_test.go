package ingest

import (
	"testing"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

func TestALaunchingClaimStillCountsWhenItsOfferingSellsOutOrProvesSmall(t *testing.T) {
	size := model.Resources{"cpu": 2000}
	for name, requests := range map[string]model.Resources{"sold out": size, "too small": {"cpu": 2100}} {
		claim := &karpv1.NodeClaim{}
		claim.Spec.Resources.Requests = requests.List()
		types := []*model.InstanceType{{Name: "one", Capacity: size, Allocatable: size, Offerings: []model.Offering{{Unavailable: name == "sold out"}}}}
		if node := Node(Machine{Claim: claim, Types: types}); node.Capacity["cpu"] != 2000 || node.Allocatable["cpu"] != 2000 {
			t.Errorf("%s: the claim takes %v and offers %v", name, node.Capacity, node.Allocatable)
		}
	}
}
