package awssim

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

// signedFor finds the service in a request's signature, since all services share one endpoint.
var signedFor = regexp.MustCompile(`Credential=[^/]+/\d+/[^/]+/([^/]+)/`)

// apiError is a refusal as AWS words it.
type apiError struct {
	status        int
	code, message string
}

func (e *apiError) Error() string { return e.code + ": " + e.message }

func refuse(code, format string, args ...any) error {
	return &apiError{http.StatusBadRequest, code, fmt.Sprintf(format, args...)}
}

func deny(format string, args ...any) error {
	return &apiError{http.StatusForbidden, "UnauthorizedOperation", "The stock policy does not allow " + fmt.Sprintf(format, args...)}
}

// An operation decodes its input with the function that it is given. It runs with the lock held.
type operation func(decode func(into any) error) (any, error)

func operate[In, Out any](do func(*In) (Out, error)) operation {
	return func(decode func(any) error) (any, error) {
		in := new(In)
		if err := decode(in); err != nil {
			return nil, err
		}
		return do(in)
	}
}

// operations are all that the stock policy allows.
func (s *Server) operations(service string) map[string]operation {
	switch service {
	case "ec2":
		return map[string]operation{
			"DescribeInstanceTypes":         operate(s.describeTypes),
			"DescribeInstanceTypeOfferings": operate(s.describeOfferings),
			"DescribeSpotPriceHistory":      operate(s.spotPrices),
			"DescribeSubnets":               operate(s.describeSubnets),
			"DescribeSecurityGroups":        operate(s.describeGroups),
			"DescribeImages":                operate(s.describeImages),
			"DescribeCapacityReservations":  operate(s.describeReservations),
			"DescribePlacementGroups":       operate(s.describePlacementGroups),
			"CreateLaunchTemplate":          operate(s.createTemplate),
			"DescribeLaunchTemplates":       operate(s.describeTemplates),
			"DeleteLaunchTemplate":          operate(s.deleteTemplate),
			"CreateFleet":                   operate(s.createFleet),
			"RunInstances":                  operate(s.runInstances),
			"CreateTags":                    operate(s.createTags),
			"DescribeInstances":             operate(s.describeInstances),
			"DescribeInstanceStatus":        operate(s.describeStatus),
			"TerminateInstances":            operate(s.terminate),
		}
	case "iam":
		return map[string]operation{
			"CreateInstanceProfile":         operate(s.createProfile),
			"GetInstanceProfile":            operate(s.getProfile),
			"ListInstanceProfiles":          operate(s.listProfiles),
			"AddRoleToInstanceProfile":      operate(s.addRole),
			"RemoveRoleFromInstanceProfile": operate(s.removeRole),
			"DeleteInstanceProfile":         operate(s.deleteProfile),
		}
	case "sqs":
		return map[string]operation{
			"GetQueueUrl":    operate(s.queueURL),
			"ReceiveMessage": operate(s.receive),
			"DeleteMessage":  operate(s.deleteMessage),
		}
	default:
		return map[string]operation{
			"GetParameter":       operate(s.getParameter),
			"GetProducts":        operate(s.getProducts),
			"DescribeCluster":    operate(s.describeCluster),
			"GetManagedResource": operate(s.managedResource),
		}
	}
}

func (s *Server) serveAWS(w http.ResponseWriter, r *http.Request) {
	signature := signedFor.FindStringSubmatch(r.Header.Get("Authorization"))
	if signature == nil {
		http.Error(w, "This is a simulated AWS endpoint, for signed requests. See /sim/instances.", http.StatusForbidden)
		return
	}
	call := exchangeFor(signature[1], r)
	output, err := s.perform(call)
	deadline := time.Now().Add(call.longPoll())
	for errors.Is(err, errNoMessage) && time.Now().Before(deadline) && pause(r.Context()) {
		output, err = s.perform(call)
	}
	s.mu.Lock()
	hook := s.hooks[call.action]
	s.mu.Unlock()
	if hook != nil && err == nil && !hook() {
		panic(http.ErrAbortHandler) // The way to drop a connection.
	}
	failure, refused := errors.AsType[*apiError](err)
	switch {
	case refused:
		s.log.Info("refused", "action", call.action, "error", err)
		call.writeError(w, failure)
	case err != nil && !errors.Is(err, errNoMessage):
		call.writeError(w, &apiError{http.StatusBadRequest, "InvalidRequest", err.Error()})
	default:
		call.writeOutput(w, output)
	}
}

// pause waits for one tick, and reports false if ctx ends first.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(tick):
		return true
	}
}

func (s *Server) perform(call *exchange) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[call.action]++
	do := s.operations(call.service)[call.action]
	switch code := s.account.Failing[call.action]; {
	case do == nil:
		return nil, deny("%s:%s", call.service, call.action)
	case call.service == "ec2" && !s.bucket(call.action).Allow():
		s.throttled++
		return nil, &apiError{http.StatusServiceUnavailable, "RequestLimitExceeded", "Request limit exceeded."}
	case code != "":
		return nil, &apiError{statusOf(code), code, "The account is set to fail."}
	default:
		return do(call.decode)
	}
}

func statusOf(code string) int {
	switch code {
	case "InternalError":
		return http.StatusInternalServerError
	case "RequestLimitExceeded":
		return http.StatusServiceUnavailable
	case "UnauthorizedOperation":
		return http.StatusForbidden
	default:
		return http.StatusBadRequest
	}
}

// bucket has the sizes that EC2 documents for a new account.
func (s *Server) bucket(action string) *rate.Limiter {
	size, refill := 50, 5.0
	if strings.HasPrefix(action, "Describe") {
		size, refill = 100, 20
	} else if action == "RunInstances" {
		size, refill = 5, 2
	}
	if s.buckets[action] == nil {
		s.buckets[action] = rate.NewLimiter(0, size)
	}
	s.buckets[action].SetLimit(rate.Limit(refill * s.account.RateFactor))
	return s.buckets[action]
}
