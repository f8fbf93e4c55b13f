package aws_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/awssim"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/lifecycle"
)

func alias(text string) []awsv1.AMISelectorTerm { return []awsv1.AMISelectorTerm{{Alias: text}} }

func TestAClassSaysWhyItIsNotReady(t *testing.T) {
	denied := func(action string) func(*awssim.Account, *spec) {
		return func(a *awssim.Account, _ *spec) { a.Failing = map[string]string{action: "UnauthorizedOperation"} }
	}
	for want, c := range map[string]struct {
		condition string
		arrange   func(*awssim.Account, *spec)
	}{
		"False/SubnetsNotFound":        {awsv1.ConditionSubnetsReady, func(a *awssim.Account, _ *spec) { a.Subnets = nil }},
		"False/SecurityGroupsNotFound": {awsv1.ConditionSecurityGroupsReady, func(_ *awssim.Account, s *spec) { s.SecurityGroupSelectorTerms = []awsv1.SecurityGroupSelectorTerm{{}} }},
		"False/AMINotFound":            {awsv1.ConditionAMIsReady, func(_ *awssim.Account, s *spec) { s.AMISelectorTerms = alias("al2023@v1@2") }},
		"False/UnsupportedAlias":       {awsv1.ConditionAMIsReady, func(_ *awssim.Account, s *spec) { s.AMISelectorTerms = alias("al2@latest") }},
		"False/PlacementGroupNotFound": {awsv1.ConditionPlacementGroupReady, func(_ *awssim.Account, s *spec) { s.PlacementGroupSelector = &awsv1.PlacementGroupSelector{Name: "no"} }},
		"Unknown/ResolutionFailed":     {awsv1.ConditionInstanceProfileReady, denied("CreateInstanceProfile")},

		"False/DependenciesNotReady":                {awsv1.ConditionValidationSucceeded, func(a *awssim.Account, _ *spec) { a.Subnets = nil }},
		"False/TagValidationFailed":                 {awsv1.ConditionValidationSucceeded, func(_ *awssim.Account, s *spec) { s.Tags = map[string]string{"aws:x": ""} }},
		"False/InvalidBlockDeviceMapping":           {awsv1.ConditionValidationSucceeded, func(_ *awssim.Account, s *spec) { s.BlockDeviceMappings = []awsv1.BlockDeviceMapping{{}} }},
		"False/CreateLaunchTemplateAuthCheckFailed": {awsv1.ConditionValidationSucceeded, denied("CreateLaunchTemplate")},
		"False/CreateFleetAuthCheckFailed":          {awsv1.ConditionValidationSucceeded, denied("CreateFleet")},
		"False/RunInstancesAuthCheckFailed":         {awsv1.ConditionValidationSucceeded, denied("RunInstances")},
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t, c.arrange)
			_, err := w.provider.Launch(t.Context(), w.claim("a"))
			if got := w.condition(c.condition); got != want || err == nil || errors.Is(err, cloud.ErrClassNotReady) != (want[0] == 'F') {
				t.Errorf("%s is %s, and Launch = %v", c.condition, got, err)
			}
			w.wantLaunched(0)
		})
	}
}

func TestEachTypeGetsItsImage(t *testing.T) {
	const al2023, bottlerocket = "1.32/amazon-linux-2023/", "bottlerocket/aws-k8s-1.32"
	for text, want := range map[string]map[string]string{
		"al2023@v20240625": {
			"m5.large": al2023 + "x86_64/standard-v20240625", "g5g.xlarge": al2023 + "arm64/nvidia-v20240625", "g6f.large": al2023 + "x86_64/nvidia-v20240625",
			"g4ad.xlarge": al2023 + "x86_64/standard-v20240625", "inf2.xlarge": al2023 + "x86_64/neuron-v20240625",
		},
		"al2@v20240625":        {"m6g.large": "1.32/amazon-linux-2-arm64-v20240625", "inf2.xlarge": "1.32/amazon-linux-2-gpu-v20240625"},
		"bottlerocket@v1.40.0": {"inf2.xlarge": bottlerocket + "/x86_64-1.40.0", "g5.xlarge": bottlerocket + "-nvidia/x86_64-1.40.0"},
		"windows2022@latest":   {"m5.large": "Windows_Server-2022-English-Core-EKS_Optimized-1.32-v20260701"},
	} {
		t.Run(text, func(t *testing.T) {
			w := newWorld(t, func(a *awssim.Account, s *spec) { a.KubernetesVersion, s.AMISelectorTerms = "1.32", alias(text) })
			got := map[string]string{}
			for name := range want {
				id := w.launch(w.claim(name, ofType(name))).ImageID
				got[name] = w.class.Status.AMIs[slices.IndexFunc(w.class.Status.AMIs, func(a awsv1.AMI) bool { return a.ID == id })].Name
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestTheNewestImageOfATrustedOwnerWins(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2026, 1, n, 0, 0, 0, 0, time.UTC) }
	w := newWorld(t, func(a *awssim.Account, s *spec) {
		a.Parameters, a.Images = map[string]string{"/arm": "ami-5"}, []awssim.Image{
			{ID: "ami-1", Name: "node-1", Created: day(1)}, {ID: "ami-2", Name: "node-2", Created: day(2)},
			{ID: "ami-3", Name: "node-3", Created: day(3), Deprecated: true}, {ID: "ami-4", Name: "node-4", Created: day(4), Owner: "999999999999"},
			{ID: "ami-5", Name: "other", Architecture: "arm64", Deprecated: true},
		}
		s.AMIFamily, s.AMISelectorTerms = awsv1.AMIFamilyAL2023, []awsv1.AMISelectorTerm{{Name: "node-*"}, {SSMParameter: "/arm"}}
	})
	arch := func(name string) []corev1.NodeSelectorRequirement {
		return []corev1.NodeSelectorRequirement{{Key: corev1.LabelArchStable, Operator: corev1.NodeSelectorOpIn, Values: []string{name}}}
	}
	want := []awsv1.AMI{{ID: "ami-2", Name: "node-2", Requirements: arch("amd64")}, {ID: "ami-5", Name: "other", Deprecated: true, Requirements: arch("arm64")}}
	if diff := cmp.Diff(want, w.class.Status.AMIs); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestDrift(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*awssim.Account, *spec)
		want   string
	}{
		"a tag":          {func(_ *awssim.Account, s *spec) { s.Tags = map[string]string{"a": "b"} }, "NodeClassDrift"},
		"false is a say": {func(_ *awssim.Account, s *spec) { s.AssociatePublicIPAddress = new(false) }, "NodeClassDrift"},
		"a release":      {func(a *awssim.Account, _ *spec) { a.Release = "v20270101" }, "AMIDrift"},
		"a group": {func(a *awssim.Account, _ *spec) {
			a.SecurityGroups = append(a.SecurityGroups, awssim.SecurityGroup{ID: "sg-2", Tags: a.SecurityGroups[0].Tags})
		}, "SecurityGroupDrift"},
		"the subnet":          {func(a *awssim.Account, _ *spec) { a.Subnets[0].Tags = nil }, "SubnetDrift"},
		"the reservation":     {func(_ *awssim.Account, s *spec) { s.CapacityReservationSelectorTerms = nil }, "CapacityReservationDrift"},
		"the placement group": {func(a *awssim.Account, _ *spec) { a.PlacementGroups[0].ID = "pg-2" }, "PlacementGroupDrift"},
		"other words for the same": {func(_ *awssim.Account, s *spec) {
			s.AMIFamily, s.Tags, s.Kubelet, s.IPPrefixCount = awsv1.AMIFamilyAL2023, map[string]string{}, &awsv1.KubeletConfiguration{}, new(int32(1))
			s.SubnetSelectorTerms = []awsv1.SubnetSelectorTerm{{ID: "subnet-1"}}
		}, ""},
		"a selector that finds nothing": {func(a *awssim.Account, _ *spec) { a.SecurityGroups = nil }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, func(a *awssim.Account, s *spec) {
				a.Reservations = []awssim.Reservation{{ID: "cr-1", InstanceType: "m5.large", Zone: "us-east-1a", Count: 1}}
				a.PlacementGroups = []awssim.PlacementGroup{{ID: "pg-1", Name: "near", Strategy: "cluster"}}
				s.CapacityReservationSelectorTerms, s.PlacementGroupSelector = []awsv1.CapacityReservationSelectorTerm{{ID: "cr-1"}}, &awsv1.PlacementGroupSelector{Name: "near"}
			})
			claim := w.claim("a")
			w.launch(claim)
			w.edit(func(s *spec) { w.account.Update(func(a *awssim.Account) { c.change(a, s) }) })
			if got, err := w.provider.Drift(t.Context(), claim); got != c.want {
				t.Errorf("Drift = %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestAPassingErrorChangesNothing(t *testing.T) {
	w := newWorld(t)
	claim := w.claim("a", ofType("g5.xlarge"))
	w.launch(claim)
	must(t, w.later())
	before := w.class.Status
	for _, action := range []string{"GetParameter", "DescribeImages", "DescribeSubnets", "DescribeSecurityGroups", "GetInstanceProfile", "CreateFleet", "DescribeInstances"} {
		w.fail(action, "InternalError")
		if err := w.later(); err == nil && action != "DescribeInstances" {
			t.Errorf("%s failed, and the class is not retried", action)
		}
		if diff := cmp.Diff(before, w.class.Status); diff != "" {
			t.Errorf("%s failed (-before +after):\n%s", action, diff)
		}
		if reason, _ := w.provider.Drift(t.Context(), claim); reason != "" {
			t.Errorf("%s failed, and the node has %s", action, reason)
		}
	}
}

func TestAParameterAheadOfEC2KeepsTheLastImage(t *testing.T) {
	w := newWorld(t)
	claim := w.claim("a", ofType("m6g.large"))
	w.launch(claim)
	w.account.Update(func(a *awssim.Account) {
		a.Parameters = map[string]string{"/aws/service/eks/optimized-ami/1.35/amazon-linux-2023/arm64/standard/recommended/image_id": "ami-unlisted"}
	})
	must(t, w.later())
	if reason, err := w.provider.Drift(t.Context(), claim); reason != "" || err != nil || len(w.class.Status.AMIs) != 5 {
		t.Errorf("Drift = %q, %v, with %d images", reason, err, len(w.class.Status.AMIs))
	}
}

func TestAReadyClassIsNotPassedOverForAnUnansweredLookup(t *testing.T) {
	w := newWorld(t, func(_ *awssim.Account, s *spec) {
		s.CapacityReservationSelectorTerms = []awsv1.CapacityReservationSelectorTerm{{ID: "cr-1"}}
	})
	for code, passedOver := range map[string]bool{"InternalError": false, "UnauthorizedOperation": true} {
		w.fail("DescribeCapacityReservations", code)
		if _, err := w.restart().Catalog(t.Context(), w.ref()); err == nil || errors.Is(err, cloud.ErrClassNotReady) != passedOver {
			t.Errorf("after %s: %v", code, err)
		}
	}
}

func TestATakeOverDriftsNothingNew(t *testing.T) {
	w := newWorld(t)
	want := map[string]string{"steady": "", "drifted": "NodeClassDrift"}
	for name, reason := range want {
		claim := w.claim(name)
		w.launch(claim)
		claim.Annotations = map[string]string{awsv1.AnnotationClassHash: "123", awsv1.AnnotationClassHashVersion: "v5"}
		must(t, w.api.Update(t.Context(), claim))
		if reason != "" {
			lifecycle.ClaimConditions(claim).Set(lifecycle.TrueBecause(karpv1.ConditionDrifted, reason, ""), w.clock.Now())
			must(t, w.api.Status().Update(t.Context(), claim))
		}
		if got, err := w.provider.Drift(t.Context(), claim); got != reason || err != nil {
			t.Errorf("before it is stamped, %s has %q, %v", name, got, err)
		}
	}
	must(t, w.reconcile())
	for name, reason := range want {
		if got, err := w.provider.Drift(t.Context(), w.refresh(&karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: name}})); got != reason || err != nil {
			t.Errorf("%s has %q, %v; want %q", name, got, err, reason)
		}
	}
	// Another hash under the same version would replace every node at an upgrade.
	if got := w.class.Annotations; got[awsv1.AnnotationClassHash] != "10252629984203739559" || got[awsv1.AnnotationClassHashVersion] != "tenon-v1" {
		t.Errorf("the class has %v", got)
	}
}

func TestProfilesAndTemplatesLastAsLongAsTheyAreUsed(t *testing.T) {
	w := newWorld(t, func(_ *awssim.Account, s *spec) { s.Role = "teams/a/nodes" })
	wantProfiles := func(n int, when string) {
		t.Helper()
		must(t, w.later())
		must(t, w.later())
		if must(t, w.provider.SweepProfiles(t.Context())); w.account.Census().Profiles != n {
			t.Fatalf("%s there are %d profiles, want %d", when, w.account.Census().Profiles, n)
		}
	}
	wantProfiles(1, "with a role that has a path")
	old := w.claim("old")
	w.launch(old)
	w.edit(func(s *spec) { s.Role = "other" })
	wantProfiles(2, "while a node has the old role")
	must(t, w.api.Delete(t.Context(), old))
	wantProfiles(1, "once it has gone")

	last := w.claim("last")
	must(t, w.api.Delete(t.Context(), w.class))
	if must(t, w.reconcile()); w.class.UID == "" {
		t.Fatal("the class went before its claim")
	}
	must(t, w.api.Delete(t.Context(), last))
	must(t, w.reconcile())
	if census := w.account.Census(); w.class.UID != "" || census.Profiles+census.Templates > 0 {
		t.Errorf("the class %q and %+v are left", w.class.UID, census)
	}
}
