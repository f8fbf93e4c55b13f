package aws_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/awssim"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/cloud/aws"
	"tenon.sh/tenon/internal/cloud/aws/inventory"
	"tenon.sh/tenon/internal/cloud/cloudtest"
)

type spec = awsv1.EC2NodeClassSpec

func TestContract(t *testing.T) {
	t.Parallel()
	cloudtest.Run(t, func(t *testing.T) cloudtest.Subject { return newWorld(t).subject() })
}

func (w *world) wantLaunched(n int) {
	w.t.Helper()
	if got := w.account.Census().Launched; got != n {
		w.t.Fatalf("%d instances were launched, want %d", got, n)
	}
}

func (w *world) fail(action, code string) {
	w.account.Update(func(a *awssim.Account) { a.Failing = map[string]string{action: code} })
}

func TestALostAnswerBuysNoSecondInstance(t *testing.T) {
	w := newWorld(t)
	w.account.Update(func(a *awssim.Account) { a.VisibilityDelay.Duration = time.Hour })
	w.edit(func(s *spec) { s.Role, s.InstanceProfile = "", "own" })
	claim := w.claim("a", onDemand())
	w.account.After("CreateFleet", func() bool { return false })
	if _, err := w.provider.Launch(t.Context(), claim); err == nil {
		t.Fatal("the launch succeeded with no answer")
	}
	w.account.After("CreateFleet", nil)

	// A new leader would now ask for something else, and cannot see the instance.
	w.restart()
	w.edit(func(s *spec) { s.Tags = map[string]string{"team": "new"} })
	instance := w.launch(w.refresh(claim))
	w.wantLaunched(1)
	if reason, _ := w.provider.Drift(t.Context(), w.refresh(claim)); reason != "NodeClassDrift" {
		t.Errorf("an instance of the old class has the drift %q", reason)
	}
	if err := w.provider.Terminate(t.Context(), instance.ProviderID); err == nil || errors.Is(err, cloud.ErrNotFound) {
		t.Errorf("ending an instance that EC2 does not show yet: %v", err)
	}
	w.clock.Step(3 * time.Minute)
	if err := w.provider.Terminate(t.Context(), instance.ProviderID); !errors.Is(err, cloud.ErrNotFound) {
		t.Errorf("ending an instance that EC2 never showed: %v", err)
	}
}

func TestARefusedRepeatWaitsForTheFirstRequestToShow(t *testing.T) {
	w := newWorld(t, func(_ *awssim.Account, s *spec) { s.Role, s.InstanceProfile = "", "own" })
	w.account.Update(func(a *awssim.Account) { a.VisibilityDelay.Duration = time.Hour })
	claim := w.claim("a", onDemand())
	w.account.After("CreateFleet", func() bool { return false })
	_, _ = w.provider.Launch(t.Context(), claim)
	// The wait counts from the last request that got no answer.
	w.clock.Step(time.Hour)
	_, _ = w.provider.Launch(t.Context(), claim)
	if _, err := w.provider.Find(t.Context(), claim); err == nil || errors.Is(err, cloud.ErrNotFound) {
		t.Errorf("Find = %v, though an instance may exist", err)
	}
	w.fail("CreateFleet", "IdempotentParameterMismatch")
	if _, err := w.provider.Launch(t.Context(), claim); err == nil || !strings.Contains(err.Error(), "waiting to see") {
		t.Fatalf("got %v", err)
	}
	w.account.Update(func(a *awssim.Account) { a.VisibilityDelay.Duration = 0 })
	if got := w.launch(claim).ProviderID; got != w.account.Instances()[0].ProviderID() {
		t.Errorf("got the instance %s", got)
	}
	w.wantLaunched(1)
}

func TestFailuresHaveAReasonAndPass(t *testing.T) {
	for code, want := range map[string]string{
		"RequestLimitExceeded": "RequestLimitExceeded", "InternalError": "InternalError", "UnauthorizedOperation": "Unauthorized",
		"InvalidAMIID.NotFound": "AMINotFound", "PendingVerification": "AccountPendingVerification", "Novel": "LaunchFailed",
	} {
		t.Run(code, func(t *testing.T) {
			w := newWorld(t)
			claim := w.claim("a")
			w.fail("CreateFleet", code)
			_, err := w.provider.Launch(t.Context(), claim)
			if failure, ok := errors.AsType[*cloud.LaunchError](err); !ok || failure.Reason != want {
				t.Errorf("got %#v, want the reason %s", err, want)
			}
			w.fail("", "")
			w.launch(claim)
			w.wantLaunched(1)
		})
	}
}

func TestShortages(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(*awssim.Account, *spec)
		// want is what is launched, if anything, and left what a plan may still use.
		want string
		left []string
	}{
		"errors beside an instance": {
			func(a *awssim.Account, _ *spec) { a.SoldOut = []string{"m5.large/*/spot"} },
			"m5.xlarge/spot", []string{"m5.large/on-demand", "m5.xlarge/on-demand", "m5.xlarge/spot"},
		},
		"on-demand follows spot in one call": {
			func(a *awssim.Account, _ *spec) { a.SoldOut = []string{"*/*/spot"} },
			"m5.large/on-demand", []string{"m5.large/on-demand", "m5.xlarge/on-demand"},
		},
		"nothing is left": {func(a *awssim.Account, _ *spec) { a.SoldOut = []string{"*/*/*"} }, "", nil},
		"a full subnet":   {func(a *awssim.Account, _ *spec) { a.Subnets[0].Addresses = new(int32(0)) }, "", nil},
		"a full subnet beside another": {func(a *awssim.Account, _ *spec) {
			a.Subnets[0].Addresses, a.Subnets[1].Zone = new(int32(0)), a.Subnets[0].Zone
		}, "m5.large/spot", []string{"m5.large/on-demand", "m5.large/spot", "m5.xlarge/on-demand", "m5.xlarge/spot"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.arrange)
			requirements := []karpv1.Requirement{ofType("m5.large", "m5.xlarge"), in(corev1.LabelTopologyZone, "us-east-1a")}
			instance, err := w.provider.Launch(t.Context(), w.claim("a", requirements...))
			got := ""
			if err == nil {
				got = instance.Labels[corev1.LabelInstanceTypeStable] + "/" + instance.Labels[karpv1.LabelCapacityType]
			} else if !errors.Is(err, cloud.ErrNoCapacity) || !strings.Contains(err.Error(), "Insufficient") {
				t.Errorf("got %v, want ErrNoCapacity in EC2's words", err)
			}
			if left := strings.ReplaceAll(strings.Join(w.available(requirements...), " "), "/us-east-1a", ""); got != c.want || left != strings.Join(c.left, " ") {
				t.Errorf("launched %q and left %q, want %q and %q", got, left, c.want, c.left)
			}
			if w.clock.Step(4 * time.Minute); len(w.available(requirements...)) != 4 {
				t.Error("the shortage does not lapse")
			}
		})
	}
}

func TestAQuotaBlocksAllThatCountsAgainstIt(t *testing.T) {
	w := newWorld(t, func(a *awssim.Account, _ *spec) { a.VCPUQuota = 3 })
	if _, err := w.provider.Launch(t.Context(), w.claim("a", ofType("m5.xlarge"), onDemand())); !errors.Is(err, cloud.ErrNoCapacity) {
		t.Fatalf("got %v", err)
	}
	got := w.available(ofType("c5.large", "c5.4xlarge", "g5.xlarge"), in(corev1.LabelTopologyZone, "us-east-1b"), onDemand())
	if diff := cmp.Diff([]string{"c5.large/us-east-1b/on-demand", "g5.xlarge/us-east-1b/on-demand"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestADiscountChangesWhatIsBought(t *testing.T) {
	w := newWorld(t)
	w.options.Inventory.Discounts = inventory.Discounts{"r5": 60}
	w.restart()
	instance := w.launch(w.claim("a", ofType("m5.large", "r5.large"), onDemand()))
	if name := instance.Labels[corev1.LabelInstanceTypeStable]; name != "r5.large" || instance.Price.String() != "0.0504" {
		t.Errorf("bought %s at %s", name, instance.Price)
	}
}

func TestATemplateThatWasDeletedIsMadeAgain(t *testing.T) {
	w := newWorld(t)
	w.launch(w.claim("a", ofType("m5.large")))
	other := w.connect()
	for range 2 {
		must(t, other.SweepTemplates(t.Context()))
		w.clock.Step(time.Hour)
	}
	if left := w.account.Census().Templates; left != 0 {
		t.Fatalf("%d idle templates are left", left)
	}
	w.launch(w.claim("b", ofType("m5.large")))
	w.wantLaunched(2)
}

func TestAnInstanceGetsWhatItsClassAndClaimSay(t *testing.T) {
	w := newWorld(t, func(a *awssim.Account, s *spec) {
		a.PlacementGroups = []awssim.PlacementGroup{{ID: "pg-1", Name: "racks", Strategy: "partition", Partitions: 3}}
		s.PlacementGroupSelector, s.Tags, s.IPPrefixCount = &awsv1.PlacementGroupSelector{Name: "racks"}, map[string]string{"team": "a&<b>"}, new(int32(2))
		s.BlockDeviceMappings = []awsv1.BlockDeviceMapping{{DeviceName: "/dev/xvda", EBS: &awsv1.BlockDevice{VolumeSize: new(resource.MustParse("100G"))}}}
	})
	claim := w.claim("a", ofType("p4d.24xlarge"), onDemand(), in(awsv1.LabelTenancy, "dedicated"), in(awsv1.LabelPartition, "2"))
	claim.Spec.Resources.Requests[awsv1.ResourceEFA] = resource.MustParse("1")
	instance, launched := w.launch(claim), w.account.Instances()[0]
	got := map[string]any{
		"tags": launched.Tags, "place": fmt.Sprint(launched.Tenancy, " ", launched.Group, " ", launched.Partition), "efas": instance.Capacity[awsv1.ResourceEFA],
		"disk": *launched.Template.BlockDeviceMappings[0].Ebs.VolumeSize, "tokens": string(launched.Template.MetadataOptions.HttpTokens),
	}
	for _, nic := range launched.Template.NetworkInterfaces {
		got["interfaces"] = fmt.Sprintf("%v %s:%d:%d:%d%v", got["interfaces"], *nic.InterfaceType, *nic.NetworkCardIndex, *nic.DeviceIndex, *nic.Ipv4PrefixCount, nic.Groups)
	}
	want := map[string]any{
		"place": "dedicated pg-1 2", "efas": int64(4), "disk": int32(94), "tokens": "required",
		"interfaces": "<nil> efa:0:0:2[sg-1] efa:1:1:2[sg-1] efa:2:1:2[sg-1] efa:3:1:2[sg-1]",
		"tags": map[string]string{
			"team": "a&<b>", "kubernetes.io/cluster/tenon": "owned", "eks:eks-cluster-name": "tenon",
			"karpenter.sh/nodepool": "pool", "karpenter.k8s.aws/ec2nodeclass": "default", "tenon.sh/nodeclaim-uid": "uid-a",
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if plain := w.launch(w.claim("b", ofType("p4d.24xlarge"), onDemand())); plain.Labels[awsv1.LabelTenancy] != "default" || plain.Capacity[awsv1.ResourceEFA] != 0 || plain.Price >= instance.Price {
		t.Errorf("a claim that asks for nothing special got %+v", plain)
	}
}

func TestReservationsAreUsedFirstAndInTheirOrder(t *testing.T) {
	tags := map[string]string{"for": "tenon"}
	w := newWorld(t, func(a *awssim.Account, s *spec) {
		for i, id := range []string{"cr-3", "cr-2", "cr-1"} {
			a.Reservations = append(a.Reservations, awssim.Reservation{ID: id, InstanceType: "m5.large", Zone: "us-east-1a", Count: 1, CapacityBlock: i == 1, Interruptible: i == 2, Tags: tags})
		}
		s.CapacityReservationSelectorTerms = []awsv1.CapacityReservationSelectorTerm{{Tags: awsv1.TagSelector{"for": "*"}}}
	})
	w.restart()
	var got []string
	var claims []*karpv1.NodeClaim
	for i := range 4 {
		claims = append(claims, w.claim(fmt.Sprint("c", i), ofType("m5.large"), in(karpv1.LabelCapacityType, "reserved", "on-demand")))
		got = append(got, w.launch(claims[i]).Labels[awsv1.LabelReservationID])
	}
	if want := []string{"cr-3", "cr-2", "cr-1", ""}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}

	w.account.Update(func(a *awssim.Account) {
		a.Reservations[0].Ends, a.Reservations[1].Ends = new(time.Now()), new(w.clock.Now().Add(90*time.Minute))
	})
	must(t, w.later())
	must(t, w.provider.FollowReservations(t.Context()))
	if labels := w.refresh(claims[0]).Labels; labels[karpv1.LabelCapacityType] != "on-demand" || labels[awsv1.LabelReservationID] != "" {
		t.Errorf("a node whose reservation has ended has the labels %v", labels)
	}
	var left karpv1.NodeClaimList
	if must(t, w.api.List(t.Context(), &left)); len(left.Items) != 3 || left.Items[1].Name != "c2" {
		t.Errorf("%d claims are left, want all but that of the expiring block", len(left.Items))
	}
}

func TestABurstKeepsToTheRequestLimits(t *testing.T) {
	const claims = 1000
	w := newWorld(t)
	w.provider.Clock = clock.RealClock{}
	provider, err := aws.New(t.Context(), w.provider.Dependencies, w.options)
	must(t, err)
	var queued atomic.Int64
	var group errgroup.Group
	group.SetLimit(200)
	for i := range claims {
		claim := w.claim(fmt.Sprint("c", i), ofType("m5.large"), onDemand())
		group.Go(func() error {
			for {
				_, err := provider.Launch(t.Context(), claim)
				busy, ok := errors.AsType[*cloud.BusyError](err)
				if !ok {
					return err
				}
				queued.Add(1)
				<-time.After(busy.Wait)
			}
		})
	}
	must(t, group.Wait())
	listed, err := provider.List(t.Context())
	must(t, err)
	for _, instance := range listed {
		group.Go(func() error { return provider.Terminate(t.Context(), instance.ProviderID) })
	}
	must(t, group.Wait())
	w.wantLaunched(claims)
	if census := w.account.Census(); len(listed) != claims || census.Throttled > 0 || len(w.account.Instances()) > 0 || census.Calls["TerminateInstances"] > claims/4 {
		t.Errorf("%d were listed and %d are left, after %d waits: %+v", len(listed), len(w.account.Instances()), queued.Load(), census)
	}
}

func TestLaunchesBeyondTheBurstAreQueuedInOrder(t *testing.T) {
	w := newWorld(t)
	var waits []time.Duration
	for i := range 47 {
		_, err := w.provider.Launch(t.Context(), w.claim(fmt.Sprint("c", i), ofType("no-such-type")))
		if busy, ok := errors.AsType[*cloud.BusyError](err); ok {
			waits = append(waits, busy.Wait)
		}
	}
	if len(waits) != 2 || waits[0] >= waits[1] {
		t.Errorf("got the waits %v, want two that rise", waits)
	}
}

func TestDeletedClaimsLeaveNoDebtOfTurns(t *testing.T) {
	w := newWorld(t)
	for i := range 50_000 {
		_, _ = w.provider.Launch(t.Context(), &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{UID: types.UID(fmt.Sprint(i))}})
	}
	w.clock.Step(time.Minute)
	w.launch(w.claim("a"))
	w.wantLaunched(1)
}

func TestOthersInstancesAreNeverTouched(t *testing.T) {
	w := newWorld(t)
	for i, change := range []func(map[string]string){
		func(tags map[string]string) { tags["eks:eks-cluster-name"] = "other" },
		func(tags map[string]string) { delete(tags, karpv1.LabelNodePool) },
		func(tags map[string]string) { delete(tags, awsv1.LabelNodeClass) },
	} {
		id := w.launch(w.claim(fmt.Sprint("c", i))).ProviderID
		must(t, w.account.Retag(aws.InstanceID(id), change))
		if err := w.provider.Terminate(t.Context(), id); err == nil || errors.Is(err, cloud.ErrNotFound) {
			t.Errorf("ending a stranger's instance: %v", err)
		}
	}
	if listed, err := w.provider.List(t.Context()); err != nil || len(listed) > 0 || len(w.account.Instances()) != 3 {
		t.Errorf("List = %v, %v, with %d running", listed, err, len(w.account.Instances()))
	}
}

func TestAFailedLookupIsNotAnAbsence(t *testing.T) {
	w := newWorld(t)
	id := w.launch(w.claim("a")).ProviderID
	w.clock.Step(time.Hour)
	w.fail("DescribeInstances", "InternalError")
	_, listErr := w.provider.List(t.Context())
	_, getErr := w.provider.Get(t.Context(), id)
	for _, err := range []error{listErr, getErr, w.provider.Terminate(t.Context(), id)} {
		if err == nil || errors.Is(err, cloud.ErrNotFound) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAShiftedZoneIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	inA := in(corev1.LabelTopologyZone, "us-east-1a")
	id := w.launch(w.claim("a", inA)).ProviderID
	w.account.Update(func(a *awssim.Account) { a.ShiftedZones = []string{"use1-az1"} })
	must(t, w.provider.FollowZonalShifts(t.Context()))
	if err := w.provider.Terminate(t.Context(), id); err == nil || len(w.available(inA)) > 0 || len(w.available()) == 0 {
		t.Errorf("Terminate = %v, with %d offerings in the zone", err, len(w.available(inA)))
	}
}
