package awssim

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
)

var iamName = regexp.MustCompile(`^[\w+=,.@-]{1,128}$`)

type profile = iamtypes.InstanceProfile

func (s *Server) mayOwnProfile(list []iamtypes.Tag) bool {
	tags := map[string]string{}
	for _, tag := range list {
		tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return s.owned(tags, "karpenter.k8s.aws/ec2nodeclass") && tags["topology.kubernetes.io/region"] == Region && tags[tagEKS] == s.account.Cluster
}

func (s *Server) createProfile(in *iam.CreateInstanceProfileInput) (out iam.CreateInstanceProfileOutput, err error) {
	switch name := aws.ToString(in.InstanceProfileName); {
	case !s.mayOwnProfile(in.Tags):
		return out, deny("an instance profile without the cluster's, the region's and the class's tags")
	case !iamName.MatchString(name):
		return out, refuse("ValidationError", "The name %s is not valid.", name)
	case s.profiles[name] != nil:
		return out, &apiError{http.StatusConflict, "EntityAlreadyExists", "Instance Profile " + name + " already exists."}
	default:
		s.profiles[name] = &profile{InstanceProfileName: &name, Path: in.Path, Tags: in.Tags, CreateDate: new(time.Now())}
		return iam.CreateInstanceProfileOutput{InstanceProfile: new(*s.profiles[name])}, nil
	}
}

func (s *Server) profile(name *string) (*profile, error) {
	if p := s.profiles[aws.ToString(name)]; p != nil {
		return p, nil
	}
	return nil, &apiError{http.StatusNotFound, "NoSuchEntity", "Instance Profile " + aws.ToString(name) + " cannot be found."}
}

func (s *Server) getProfile(in *iam.GetInstanceProfileInput) (out iam.GetInstanceProfileOutput, err error) {
	p, err := s.profile(in.InstanceProfileName)
	if err == nil {
		out.InstanceProfile = new(*p)
	}
	return out, err
}

func (s *Server) listProfiles(in *iam.ListInstanceProfilesInput) (out iam.ListInstanceProfilesOutput, err error) {
	var l listing[profile]
	for _, name := range slices.Sorted(maps.Keys(s.profiles)) {
		if p := *s.profiles[name]; strings.HasPrefix(aws.ToString(p.Path), aws.ToString(in.PathPrefix)) {
			p.Tags = nil // IAM lists none.
			l.items = append(l.items, p)
		}
	}
	out.InstanceProfiles, out.Marker, err = l.page(in.Marker, in.MaxItems, 100)
	out.IsTruncated = out.Marker != nil
	return out, err
}

func (s *Server) addRole(in *iam.AddRoleToInstanceProfileInput) (out iam.AddRoleToInstanceProfileOutput, err error) {
	switch p, err := s.profile(in.InstanceProfileName); {
	case err != nil:
		return out, err
	case !iamName.MatchString(aws.ToString(in.RoleName)):
		return out, refuse("ValidationError", "The specified value for roleName is invalid. It must contain only alphanumeric characters and/or the following: +=,.@_-")
	case len(p.Roles) > 0:
		return out, &apiError{http.StatusConflict, "LimitExceeded", "An instance profile holds one role."}
	default:
		p.Roles = []iamtypes.Role{{RoleName: in.RoleName}}
		return out, nil
	}
}

func (s *Server) removeRole(in *iam.RemoveRoleFromInstanceProfileInput) (out iam.RemoveRoleFromInstanceProfileOutput, err error) {
	p, err := s.profile(in.InstanceProfileName)
	if err == nil {
		p.Roles = nil
	}
	return out, err
}

func (s *Server) deleteProfile(in *iam.DeleteInstanceProfileInput) (out iam.DeleteInstanceProfileOutput, err error) {
	p, err := s.profile(in.InstanceProfileName)
	if err != nil {
		return out, err
	}
	if len(p.Roles) > 0 {
		return out, &apiError{http.StatusConflict, "DeleteConflict", "Cannot delete entity, must remove roles from instance profile first."}
	}
	delete(s.profiles, *in.InstanceProfileName)
	return out, nil
}
