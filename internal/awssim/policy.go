package awssim

import (
	"slices"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"tenon.sh/tenon/internal/cloud/aws/awsapi"
)

const (
	tagPool = "karpenter.sh/nodepool"
	tagEKS  = "eks:eks-cluster-name"
	maxTags = 50
)

// owned is the stock policy's condition on what is used, changed or deleted.
func (s *Server) owned(tags map[string]string, alsoKey string) bool {
	_, has := tags[alsoKey]
	return has && tags["kubernetes.io/cluster/"+s.account.Cluster] == "owned"
}

// tagsToCreate returns the tags that a request gives one kind of resource, if the stock policy allows them.
func (s *Server) tagsToCreate(specifications []ec2types.TagSpecification, kind ec2types.ResourceType) (map[string]string, error) {
	var tags map[string]string
	if i := slices.IndexFunc(specifications, func(t ec2types.TagSpecification) bool { return t.ResourceType == kind }); i >= 0 {
		tags = awsapi.TagMap(specifications[i].Tags)
	}
	if !s.owned(tags, tagPool) || tags[tagEKS] != s.account.Cluster {
		return nil, deny("a new %s without the cluster's and the pool's tags", kind)
	}
	if len(tags) > maxTags {
		return nil, refuse("TagLimitExceeded", "The maximum number of tags for a resource has been reached.")
	}
	return tags, nil
}
