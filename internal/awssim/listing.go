package awssim

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// fields are what an item can be filtered by, besides its tags.
type fields map[string]string

// like reports whether text matches a pattern with EC2's wildcards.
func like(pattern, text string) bool {
	if !strings.ContainsAny(pattern, "*?") {
		return pattern == text
	}
	matched, _ := regexp.MatchString("^"+strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))+"$", text) // Quoted text compiles.
	return matched
}

// listing gathers the items that pass a request's filters.
type listing[T any] struct {
	filters []ec2types.Filter
	items   []T
	err     error
}

func (l *listing[T]) offer(item T, values fields, tags map[string]string) {
	for _, filter := range l.filters {
		var actual []string
		name := aws.ToString(filter.Name)
		if value, ok := values[name]; ok {
			actual = []string{value}
		} else if name != "tag-key" && !strings.HasPrefix(name, "tag:") {
			l.err = refuse("InvalidParameterValue", "The filter '%s' is invalid", name)
		}
		for key, value := range tags {
			switch name {
			case "tag-key":
				actual = append(actual, key)
			case "tag:" + key:
				actual = append(actual, value)
			}
		}
		if !slices.ContainsFunc(filter.Values, func(pattern string) bool {
			return slices.ContainsFunc(actual, func(text string) bool { return like(pattern, text) })
		}) {
			return
		}
	}
	l.items = append(l.items, item)
}

// page returns the items that a token stands for. most is the action's largest page.
func (l *listing[T]) page(token *string, size *int32, most int) (items []T, next *string, err error) {
	if l.err != nil {
		return nil, nil, l.err
	}
	if size != nil && (*size < 5 || int(*size) > most) {
		return nil, nil, refuse("InvalidMaxResults", "MaxResults must be from 5 to %d", most)
	}
	start, err := strconv.Atoi(aws.ToString(token))
	if token != nil && (err != nil || start < 0) {
		return nil, nil, refuse("InvalidPaginationToken", "The token is not valid")
	}
	if size != nil {
		most = int(*size)
	}
	// As with EC2, a page that is not the last may be short.
	end := start + max(most*9/10, 1)
	if end >= len(l.items) {
		return l.items[min(start, len(l.items)):], nil, nil
	}
	return l.items[start:end], new(strconv.Itoa(end)), nil
}
