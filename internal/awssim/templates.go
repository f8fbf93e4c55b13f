package awssim

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"tenon.sh/tenon/internal/cloud/aws/awsapi"
)

const maxUserData = 16384

var templateName = regexp.MustCompile(`^[a-zA-Z0-9()./_-]{3,128}$`)

type template struct {
	ec2types.LaunchTemplate
	data     *ec2types.RequestLaunchTemplateData
	userData []byte
}

func (s *Server) createTemplate(in *ec2.CreateLaunchTemplateInput) (out ec2.CreateLaunchTemplateOutput, err error) {
	name := aws.ToString(in.LaunchTemplateName)
	if _, err := s.tagsToCreate(in.TagSpecifications, ec2types.ResourceTypeLaunchTemplate); err != nil {
		return out, err
	}
	if !templateName.MatchString(name) || in.LaunchTemplateData == nil {
		return out, refuse("InvalidLaunchTemplateName.MalformedException", "The name or the data is not valid.")
	}
	if s.templates[name] != nil {
		return out, refuse("InvalidLaunchTemplateName.AlreadyExistsException", "Launch template name already in use.")
	}
	t := &template{data: in.LaunchTemplateData}
	if t.userData, err = base64.StdEncoding.DecodeString(aws.ToString(t.data.UserData)); err != nil || len(t.userData) > maxUserData {
		return out, refuse("InvalidUserData.Malformed", "User data is limited to %d bytes of base64.", maxUserData)
	}
	t.LaunchTemplate = ec2types.LaunchTemplate{
		LaunchTemplateName: &name,
		LaunchTemplateId:   new(s.newID("lt")),
		CreateTime:         new(time.Now()),
		Tags:               in.TagSpecifications[0].Tags,
	}
	s.templates[name], out.LaunchTemplate = t, &t.LaunchTemplate
	return out, nil
}

func (s *Server) describeTemplates(in *ec2.DescribeLaunchTemplatesInput) (out ec2.DescribeLaunchTemplatesOutput, err error) {
	l := listing[ec2types.LaunchTemplate]{filters: in.Filters}
	for _, name := range slices.Sorted(maps.Keys(s.templates)) {
		l.offer(s.templates[name].LaunchTemplate, fields{"launch-template-name": name}, awsapi.TagMap(s.templates[name].Tags))
	}
	out.LaunchTemplates, out.NextToken, err = l.page(in.NextToken, in.MaxResults, 200)
	return out, err
}

// template returns one that the stock policy lets the caller use.
func (s *Server) template(name *string) (*template, error) {
	t := s.templates[aws.ToString(name)]
	if t == nil {
		return nil, refuse("InvalidLaunchTemplateName.NotFoundException", "The specified launch template, with template name %s, does not exist.", aws.ToString(name))
	}
	if !s.owned(awsapi.TagMap(t.Tags), tagPool) {
		return nil, deny("the launch template %s", *name)
	}
	return t, nil
}

func (s *Server) deleteTemplate(in *ec2.DeleteLaunchTemplateInput) (out ec2.DeleteLaunchTemplateOutput, err error) {
	t, err := s.template(in.LaunchTemplateName)
	if err == nil {
		delete(s.templates, *in.LaunchTemplateName)
		out.LaunchTemplate = &t.LaunchTemplate
	}
	return out, err
}

// launchable checks what EC2 only checks of a template at a launch.
func (s *Server) launchable(name *string, specifications []ec2types.TagSpecification) (*template, error) {
	t, err := s.template(name)
	if err != nil {
		return nil, err
	}
	specifications = slices.Clone(specifications)
	for _, inTemplate := range t.data.TagSpecifications {
		specifications = append(specifications, ec2types.TagSpecification{ResourceType: inTemplate.ResourceType, Tags: inTemplate.Tags})
	}
	for _, kind := range []ec2types.ResourceType{ec2types.ResourceTypeInstance, ec2types.ResourceTypeVolume, ec2types.ResourceTypeNetworkInterface} {
		if _, err := s.tagsToCreate(specifications, kind); err != nil {
			return nil, err
		}
	}
	if named := t.data.IamInstanceProfile; named != nil {
		// A profile that the account was not asked to make is taken to be the user's own.
		if p := s.profiles[aws.ToString(named.Name)]; p != nil && time.Since(*p.CreateDate) < s.account.VisibilityDelay.Duration {
			return nil, refuse("InvalidParameterValue", "Value (%s) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name", *named.Name)
		}
	}
	if len(t.data.NetworkInterfaces) > 1 && aws.ToBool(t.data.NetworkInterfaces[0].AssociatePublicIpAddress) {
		return nil, refuse("InvalidParameterCombination", "A public address cannot be asked for with several network interfaces.")
	}
	return t, nil
}
