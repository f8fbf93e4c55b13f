package api_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/randfill"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// TestWrittenDeepCopiesMissNoField guards the two copies that are not generated.
func TestWrittenDeepCopiesMissNoField(t *testing.T) {
	var kubelet awsv1.KubeletConfiguration
	var metadata karpv1.TemplateMetadata
	filler := randfill.NewWithSeed(1).NilChance(0)
	filler.Fill(&kubelet)
	filler.Fill(&metadata)
	if diff := cmp.Diff(&kubelet, kubelet.DeepCopy()) + cmp.Diff(&metadata, metadata.DeepCopy()); diff != "" {
		t.Errorf("the copy differs (-original +copy):\n%s", diff)
	}
}
