package awsapi

import (
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// The tags that mark what a cluster owns, besides its pool's and class's labels.
const (
	TagClusterName   = "eks:eks-cluster-name"
	TagClusterPrefix = "kubernetes.io/cluster/"
	Owned            = "owned"
)

// Filter returns an EC2 filter that any of the values passes.
func Filter(name string, values ...string) ec2types.Filter {
	return ec2types.Filter{Name: &name, Values: values}
}

// Tags returns a map as EC2's tags, in the order of their keys.
func Tags(tags map[string]string) []ec2types.Tag {
	var list []ec2types.Tag
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		list = append(list, ec2types.Tag{Key: &key, Value: new(tags[key])})
	}
	return list
}

// TagMap is the reverse of Tags.
func TagMap(list []ec2types.Tag) map[string]string {
	tags := make(map[string]string, len(list))
	for _, tag := range list {
		tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return tags
}
