package interruption

import (
	"log/slog"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud/cloudtest"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/model"
)

func TestWhatEachMessageDoes(t *testing.T) {
	type outcome struct {
		Deleted, Avoided bool
		Interrupted      string
	}
	ec2 := func(detailType, detail string) string {
		return `{"version":"0","source":"aws.ec2","detail-type":"EC2 ` + detailType + `","detail":{"instance-id":"i-1"` + detail + `}}`
	}
	health := func(category string) string {
		return `{"version":"0","source":"aws.health","detail-type":"AWS Health Event","detail":{"service":"EC2","eventTypeCategory":"` +
			category + `","affectedEntities":[{"entityValue":"i-2"},{"entityValue":"i-1"}]}}`
	}
	for body, want := range map[string]outcome{
		ec2("Spot Instance Interruption Warning", ""):                      {true, true, "spot_interrupted"},
		ec2("Capacity Reservation Instance Interruption Warning", ""):      {true, true, "capacity_reservation_interrupted"},
		ec2("Instance State-change Notification", `,"state":"stopped"`):    {true, false, "instance_stopped"},
		ec2("Instance State-change Notification", `,"state":"terminated"`): {true, false, "instance_terminated"},
		health("scheduledChange"):                                          {true, false, ""},

		ec2("Instance Rebalance Recommendation", ""):                       {},
		ec2("Instance State-change Notification", `,"state":"running"`):    {},
		ec2("Spot Instance Interruption Warning", `,"instance-id":"i-11"`): {},
		ec2("Spot Instance Interruption Warning", `,"instance-id":""`):     {},
		health("issue"): {},
		"not JSON":      {},
	} {
		claim := &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: "a", Finalizers: []string{karpv1.TerminationFinalizer}}}
		claim.Status.ProviderID = "aws:///us-east-1a/i-1"
		var got outcome
		clock := clocktesting.NewFakeClock(time.Now())
		w := Watcher{
			Client: cloudtest.NewAPI(claim), Clock: clock, Recorder: event.NewRecorder(&record.FakeRecorder{}, clock), Log: slog.New(slog.DiscardHandler),
			Interrupted: func(*karpv1.NodeClaim) { got.Avoided = true },
		}
		for range 2 { // SQS may deliver a message twice.
			claims, err := w.claimsByInstance(t.Context())
			if err == nil {
				err = w.heed(t.Context(), noticesIn(body), claims)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if err := w.Client.Get(t.Context(), client.ObjectKeyFromObject(claim), claim); err != nil {
			t.Fatal(err)
		}
		got.Deleted, got.Interrupted = claim.DeletionTimestamp != nil, claim.Annotations[model.AnnotationInterrupted]
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", body, diff)
		}
	}
}
