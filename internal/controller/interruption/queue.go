package interruption

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"golang.org/x/sync/errgroup"
)

const (
	// SQS's most for one call.
	messagesAtOnce, longPollSeconds = 10, 20
	visibilitySeconds               = 20
	queueRetry                      = 5 * time.Second
)

// FollowQueue acts on the notices in the queue, if there is one, until ctx ends.
func (w *Watcher) FollowQueue(ctx context.Context) error {
	var url *string
	for w.Queue != "" && ctx.Err() == nil {
		var err error
		if url == nil {
			url, err = w.findQueue(ctx)
		}
		if err == nil {
			err = w.receive(ctx, url)
		}
		if err != nil && ctx.Err() == nil {
			w.Log.Error("interruptions may be missed", "error", err)
			select {
			case <-ctx.Done():
			case <-w.Clock.After(queueRetry):
			}
		}
	}
	return nil
}

func (w *Watcher) findQueue(ctx context.Context) (*string, error) {
	output, err := w.AWS.SQS.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: &w.Queue})
	if err != nil {
		return nil, fmt.Errorf("finding the queue %q; check --interruption-queue: %w", w.Queue, err)
	}
	return output.QueueUrl, nil
}

// receive handles one batch. A message that could not be acted on stays in the queue, and comes again.
func (w *Watcher) receive(ctx context.Context, url *string) error {
	output, err := w.AWS.SQS.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl: url, MaxNumberOfMessages: messagesAtOnce, WaitTimeSeconds: longPollSeconds, VisibilityTimeout: visibilitySeconds,
	})
	if err != nil || len(output.Messages) == 0 {
		return err
	}
	claims, err := w.claimsByInstance(ctx)
	if err != nil {
		return err
	}
	var group errgroup.Group
	for _, message := range output.Messages {
		group.Go(func() error {
			if err := w.heed(ctx, noticesIn(aws.ToString(message.Body)), claims); err != nil {
				return err
			}
			_, err := w.AWS.SQS.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: url, ReceiptHandle: message.ReceiptHandle})
			return err
		})
	}
	// One claim's trouble must not pause the queue.
	if err := group.Wait(); err != nil && !errors.Is(err, context.Canceled) {
		w.Log.Warn("a notice stays in the queue", "error", err)
	}
	return nil
}
