package awssim

import (
	"crypto/md5"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

// errNoMessage has a long poll go on.
var errNoMessage = errors.New("the queue is empty")

type message struct {
	id, body string
	hidden   time.Time
}

// notify queues an event of EC2's, as EventBridge would.
func (s *Server) notify(detailType string, detail map[string]string) {
	id := s.newID("event")
	body, _ := json.Marshal(map[string]any{ // Strings and present times always encode.
		"version":     "0",
		"id":          id,
		"source":      "aws.ec2",
		"detail-type": detailType,
		"account":     accountID,
		"region":      Region,
		"time":        time.Now().UTC(),
		"detail":      detail,
	})
	s.queue = append(s.queue, &message{id: id, body: string(body)})
}

func (s *Server) queueURL(in *sqs.GetQueueUrlInput) (map[string]string, error) {
	if aws.ToString(in.QueueName) != s.account.Cluster {
		return nil, refuse("QueueDoesNotExist", "The specified queue does not exist.")
	}
	return map[string]string{"QueueUrl": s.URL + "/" + accountID + "/" + s.account.Cluster}, nil
}

func (s *Server) receive(in *sqs.ReceiveMessageInput) (map[string]any, error) {
	if in.MaxNumberOfMessages > 10 || in.WaitTimeSeconds > 20 {
		return nil, refuse("InvalidParameterValue", "At most 10 messages and 20 seconds are allowed.")
	}
	var messages []map[string]string
	for _, m := range s.queue {
		if time.Now().After(m.hidden) && len(messages) < max(int(in.MaxNumberOfMessages), 1) {
			m.hidden = time.Now().Add(time.Duration(in.VisibilityTimeout) * time.Second)
			messages = append(messages, map[string]string{
				"MessageId":     m.id,
				"ReceiptHandle": m.id,
				"Body":          m.body,
				"MD5OfBody":     fmt.Sprintf("%x", md5.Sum([]byte(m.body))),
			})
		}
	}
	if len(messages) == 0 {
		return map[string]any{}, errNoMessage
	}
	return map[string]any{"Messages": messages}, nil
}

func (s *Server) deleteMessage(in *sqs.DeleteMessageInput) (struct{}, error) {
	s.queue = slices.DeleteFunc(s.queue, func(m *message) bool { return m.id == aws.ToString(in.ReceiptHandle) })
	return struct{}{}, nil
}
