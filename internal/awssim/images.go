package awssim

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
)

// publishedImage is one of AWS's. It comes into being when its parameter is first read.
type publishedImage struct {
	Image
	family awsv1.AMIFamily
}

// publicParameters have a build as their first group and, but for Windows, a release as the last one that matches.
var publicParameters = []struct {
	family  awsv1.AMIFamily
	pattern *regexp.Regexp
}{
	{awsv1.AMIFamilyAL2023, regexp.MustCompile(`^eks/optimized-ami/(1\.\d+/amazon-linux-2023/(?:x86_64/(?:standard|nvidia|neuron)|arm64/(?:standard|nvidia)))/(?:recommended|amazon-eks-node-al2023-\w+-\w+-1\.\d+-(v\d{8}))$`)},
	{awsv1.AMIFamilyAL2, regexp.MustCompile(`^eks/optimized-ami/(1\.\d+/amazon-linux-2(?:-arm64|-gpu)?)/(?:recommended|amazon-eks(?:-arm64|-gpu)?-node-1\.\d+-(v\d{8}))$`)},
	{awsv1.AMIFamilyBottlerocket, regexp.MustCompile(`^(bottlerocket/aws-k8s-1\.\d+(?:-nvidia)?/(?:x86_64|arm64))/(?:latest|(\d+\.\d+\.\d+))$`)},
	{awsv1.AMIFamilyWindows2019, regexp.MustCompile(`^ami-windows-latest/(Windows_Server-2019-English-Core-EKS_Optimized-1\.\d+)()$`)},
	{awsv1.AMIFamilyWindows2022, regexp.MustCompile(`^ami-windows-latest/(Windows_Server-2022-English-Core-EKS_Optimized-1\.\d+)()$`)},
	{awsv1.AMIFamilyWindows2025, regexp.MustCompile(`^ami-windows-latest/(Windows_Server-2025-English-Core-EKS_Optimized-1\.\d+)()$`)},
}

func (s *Server) getParameter(in *ssm.GetParameterInput) (map[string]any, error) {
	name := aws.ToString(in.Name)
	// The account's own parameters are taken to have been added to the policy.
	value, ok := s.account.Parameters[name]
	if !ok {
		rest, public := strings.CutPrefix(name, "/aws/service/")
		if !public {
			return nil, deny("ssm:GetParameter on %s", name)
		}
		if value = s.publish(rest); value == "" {
			return nil, refuse("ParameterNotFound", "")
		}
	}
	return map[string]any{"Parameter": map[string]string{"Name": name, "Type": "String", "Value": value}}, nil
}

func (s *Server) publish(name string) string {
	name, ofImage := strings.CutSuffix(name, "/image_id")
	for _, p := range publicParameters {
		if parts := p.pattern.FindStringSubmatch(name); parts != nil && ofImage {
			image := Image{Name: parts[1] + "-" + cmp.Or(parts[2], s.account.Release), Owner: "amazon"}
			image.ID = fmt.Sprintf("ami-0%.8x", sha256.Sum256([]byte(image.Name)))
			if strings.Contains(name, "arm64") {
				image.Architecture = "arm64"
			}
			s.published[image.ID] = publishedImage{image, p.family}
			return image.ID
		}
	}
	return ""
}

func (s *Server) images() []Image {
	images := slices.Clone(s.account.Images)
	for _, id := range slices.Sorted(maps.Keys(s.published)) {
		images = append(images, s.published[id].Image)
	}
	return images
}

func (i Image) architecture() string { return cmp.Or(i.Architecture, "x86_64") }

func (s *Server) describeImages(in *ec2.DescribeImagesInput) (out ec2.DescribeImagesOutput, err error) {
	l := listing[ec2types.Image]{filters: in.Filters}
	for _, image := range s.images() {
		owner := cmp.Or(image.Owner, accountID)
		ownerFits := len(in.Owners) == 0 || slices.Contains(in.Owners, owner) || owner == accountID && slices.Contains(in.Owners, "self")
		if !ownerFits || image.Deprecated && !aws.ToBool(in.IncludeDeprecated) {
			continue
		}
		item := ec2types.Image{
			ImageId: &image.ID, Name: &image.Name, OwnerId: &owner, Architecture: ec2types.ArchitectureValues(image.architecture()),
			State: ec2types.ImageStateAvailable, CreationDate: new(image.Created.UTC().Format(time.RFC3339)), Tags: awsapi.Tags(image.Tags),
		}
		if image.Deprecated {
			item.DeprecationTime = item.CreationDate
		}
		l.offer(item, fields{"image-id": image.ID, "name": image.Name, "state": string(item.State)}, image.Tags)
	}
	out.Images, out.NextToken, err = l.page(in.NextToken, in.MaxResults, 1000)
	return out, err
}
