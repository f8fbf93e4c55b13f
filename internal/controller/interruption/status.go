package interruption

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"tenon.sh/tenon/internal/cloud/aws/awsapi"
)

const (
	statusInterval = time.Minute
	// impairedFor is how long a check must fail, since one does for a moment at a reboot.
	impairedFor = 2 * time.Minute
)

func (w *Watcher) followStatus(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		switch err := w.CheckStatus(ctx); {
		case awsapi.IsDenied(err):
			w.Log.Warn("instance status checks are off until a restart; allow ec2:DescribeInstanceStatus")
			stop()
		case err != nil && ctx.Err() == nil:
			w.Log.Warn("instance status checks failed", "error", err)
		}
	}, statusInterval)
	return nil
}

// CheckStatus acts on the instances that fail a check or have maintenance scheduled.
func (w *Watcher) CheckStatus(ctx context.Context) error {
	claims, err := w.claimsByInstance(ctx)
	if err != nil || len(claims) == 0 {
		return err
	}
	statuses, err := awsapi.All(ctx, ec2.NewDescribeInstanceStatusPaginator(w.AWS.EC2, &ec2.DescribeInstanceStatusInput{MaxResults: aws.Int32(1000)}),
		func(page *ec2.DescribeInstanceStatusOutput) []ec2types.InstanceStatus { return page.InstanceStatuses })
	if err != nil {
		return fmt.Errorf("reading status checks: %w", err)
	}
	var notices []notice
	for _, status := range statuses {
		id := aws.ToString(status.InstanceId)
		switch {
		case w.impaired(status.InstanceStatus):
			notices = append(notices, notice{id, "instance_status", "InstanceUnhealthy", "The instance fails EC2's status check", force, false})
		case w.impaired(status.SystemStatus):
			notices = append(notices, notice{id, "system_status", "InstanceUnhealthy", "The instance's host fails EC2's status check", force, false})
		case slices.ContainsFunc(status.Events, upcoming):
			notices = append(notices, maintenance(id, "event_status"))
		}
	}
	return w.heed(ctx, notices, claims)
}

func (w *Watcher) impaired(summary *ec2types.InstanceStatusSummary) bool {
	if summary == nil || summary.Status != ec2types.SummaryStatusImpaired {
		return false
	}
	return slices.ContainsFunc(summary.Details, func(d ec2types.InstanceStatusDetails) bool {
		return d.Status == ec2types.StatusTypeFailed && d.ImpairedSince != nil && w.Clock.Since(*d.ImpairedSince) >= impairedFor
	})
}

// upcoming is false for an event that is over, which EC2 goes on listing for a week.
func upcoming(e ec2types.InstanceStatusEvent) bool {
	text := aws.ToString(e.Description)
	return !strings.HasPrefix(text, "[Completed]") && !strings.HasPrefix(text, "[Canceled]")
}
