package awsapi

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/smithy-go"
)

// Code returns the error code that AWS answered with, or "" if it did not answer.
func Code(err error) string {
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return answer.ErrorCode()
	}
	return ""
}

// IsNotFound reports whether AWS said that what was named does not exist.
func IsNotFound(err error) bool {
	code := Code(err)
	return strings.Contains(code, "NotFound") || code == "NoSuchEntity" || code == "InvalidPlacementGroup.Unknown"
}

// IsDenied reports whether IAM refused the call.
func IsDenied(err error) bool {
	return slices.Contains([]string{"UnauthorizedOperation", "AccessDenied", "AccessDeniedException"}, Code(err))
}

// IsThrottled reports whether the call was turned away for its rate, and so did nothing.
func IsThrottled(err error) bool {
	return retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err) == aws.TrueTernary
}

// IsRefusal reports whether AWS found fault with the request itself. After any other error it may have been carried out.
func IsRefusal(err error) bool {
	response, ok := errors.AsType[*awshttp.ResponseError](err)
	return ok && Code(err) != "" && !IsThrottled(err) &&
		response.HTTPStatusCode() >= http.StatusBadRequest && response.HTTPStatusCode() < http.StatusInternalServerError
}

// DryRunError returns nil if a dry run would have succeeded.
func DryRunError(err error) error {
	if Code(err) == "DryRunOperation" {
		return nil
	}
	return err
}
