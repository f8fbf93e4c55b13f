// Package resolve finds what an EC2NodeClass's selectors select. Each function returns all of it or an error.
package resolve

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
)

const pageSize = 500

// tagFilters asks for any value with a wildcard, since EC2 takes several tag-key filters as alternatives.
func tagFilters(tags awsv1.TagSelector) []ec2types.Filter {
	var filters []ec2types.Filter
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		filters = append(filters, awsapi.Filter("tag:"+key, tags[key]))
	}
	return filters
}

// queries has one set of filters for each term with tags, and one for all the values of each other field.
// A term that sets nothing selects nothing.
type queries struct {
	tagged [][]ec2types.Filter
	values map[string][]string
}

func (q *queries) add(tags awsv1.TagSelector, field, value string) {
	switch {
	case value != "":
		if q.values == nil {
			q.values = map[string][]string{}
		}
		q.values[field] = append(q.values[field], value)
	case len(tags) > 0:
		q.tagged = append(q.tagged, tagFilters(tags))
	}
}

func (q *queries) all() [][]ec2types.Filter {
	all := q.tagged
	for _, field := range slices.Sorted(maps.Keys(q.values)) {
		all = append(all, []ec2types.Filter{awsapi.Filter(field, q.values[field]...)})
	}
	return all
}

// Subnet is a selected subnet and its free addresses.
type Subnet struct {
	awsv1.Subnet
	Free int64
}

// Subnets returns those with the most free addresses first.
func Subnets(ctx context.Context, client *ec2.Client, terms []awsv1.SubnetSelectorTerm) ([]Subnet, error) {
	var q queries
	for _, term := range terms {
		q.add(term.Tags, "subnet-id", term.ID)
	}
	found := map[string]Subnet{}
	for _, filters := range q.all() {
		subnets, err := awsapi.All(ctx, ec2.NewDescribeSubnetsPaginator(client, &ec2.DescribeSubnetsInput{Filters: filters, MaxResults: aws.Int32(pageSize)}),
			func(page *ec2.DescribeSubnetsOutput) []ec2types.Subnet { return page.Subnets })
		if err != nil {
			return nil, fmt.Errorf("listing subnets: %w", err)
		}
		for _, s := range subnets {
			subnet := awsv1.Subnet{
				ID:     aws.ToString(s.SubnetId),
				Zone:   aws.ToString(s.AvailabilityZone),
				ZoneID: aws.ToString(s.AvailabilityZoneId),
			}
			found[subnet.ID] = Subnet{subnet, int64(aws.ToInt32(s.AvailableIpAddressCount))}
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b Subnet) int { return cmp.Or(cmp.Compare(b.Free, a.Free), strings.Compare(a.ID, b.ID)) }), nil
}

// SecurityGroups are in the order of their IDs.
func SecurityGroups(ctx context.Context, client *ec2.Client, terms []awsv1.SecurityGroupSelectorTerm) ([]awsv1.SecurityGroup, error) {
	var q queries
	for _, term := range terms {
		if term.ID != "" {
			q.add(nil, "group-id", term.ID)
		} else {
			q.add(term.Tags, "group-name", term.Name)
		}
	}
	found := map[string]awsv1.SecurityGroup{}
	for _, filters := range q.all() {
		groups, err := awsapi.All(ctx, ec2.NewDescribeSecurityGroupsPaginator(client, &ec2.DescribeSecurityGroupsInput{Filters: filters, MaxResults: aws.Int32(pageSize)}),
			func(page *ec2.DescribeSecurityGroupsOutput) []ec2types.SecurityGroup { return page.SecurityGroups })
		if err != nil {
			return nil, fmt.Errorf("listing security groups: %w", err)
		}
		for _, g := range groups {
			found[aws.ToString(g.GroupId)] = awsv1.SecurityGroup{ID: aws.ToString(g.GroupId), Name: aws.ToString(g.GroupName)}
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b awsv1.SecurityGroup) int { return strings.Compare(a.ID, b.ID) }), nil
}
