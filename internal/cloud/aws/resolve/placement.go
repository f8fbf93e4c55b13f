package resolve

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
)

// Group is a placement group.
type Group struct {
	ID         string
	Strategy   ec2types.PlacementStrategy
	Partitions int32
}

// PlacementGroup returns the zero Group if none is selected, or the selected one is not available.
func PlacementGroup(ctx context.Context, client *ec2.Client, selector *awsv1.PlacementGroupSelector) (Group, error) {
	if selector == nil {
		return Group{}, nil
	}
	input := &ec2.DescribePlacementGroupsInput{GroupNames: []string{selector.Name}}
	if selector.ID != "" {
		input = &ec2.DescribePlacementGroupsInput{GroupIds: []string{selector.ID}}
	}
	output, err := client.DescribePlacementGroups(ctx, input)
	if awsapi.IsNotFound(err) {
		return Group{}, nil
	}
	if err != nil {
		return Group{}, fmt.Errorf("looking up the placement group: %w", err)
	}
	for _, g := range output.PlacementGroups {
		if g.State == ec2types.PlacementGroupStateAvailable {
			return Group{aws.ToString(g.GroupId), g.Strategy, aws.ToInt32(g.PartitionCount)}, nil
		}
	}
	return Group{}, nil
}
