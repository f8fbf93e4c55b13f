package resolve

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
	"tenon.sh/tenon/internal/model"
)

// Images returns the best image for each kind of hardware, newest first.
// The class's status must hold what its present spec last found, or nothing.
func Images(ctx context.Context, clients *awsapi.Clients, class *awsv1.EC2NodeClass, kubernetes string, now time.Time) ([]awsv1.AMI, error) {
	s := imageSearch{clients: clients, now: now, suits: map[string][]requirements{}, best: map[string]candidate{}}
	if err := s.gather(ctx, class, kubernetes); err != nil {
		return nil, err
	}
	if len(s.ids) > 0 {
		s.inputs = append(s.inputs, &ec2.DescribeImagesInput{Filters: []ec2types.Filter{awsapi.Filter("image-id", s.ids...)}})
	}
	for _, input := range s.inputs {
		input.Filters = append(input.Filters, awsapi.Filter("state", "available"))
		input.IncludeDeprecated, input.MaxResults = new(true), aws.Int32(pageSize)
		images, err := awsapi.All(ctx, ec2.NewDescribeImagesPaginator(clients.EC2, input),
			func(page *ec2.DescribeImagesOutput) []ec2types.Image { return page.Images })
		if err != nil {
			return nil, fmt.Errorf("listing images: %w", err)
		}
		for _, image := range images {
			s.consider(image)
		}
	}
	winners := slices.SortedFunc(maps.Values(s.best), func(a, b candidate) int {
		return cmp.Or(strings.Compare(b.created, a.created), strings.Compare(a.ID, b.ID), strings.Compare(fmt.Sprint(a.Requirements), fmt.Sprint(b.Requirements)))
	})
	var images []awsv1.AMI
	for _, winner := range winners {
		images = append(images, winner.AMI)
	}
	// A parameter may be ahead of EC2. To go on with no image for its hardware would drift the nodes of the last one.
	if slices.ContainsFunc(s.promised, func(id string) bool { return !slices.Contains(s.seen, id) }) {
		for _, last := range class.Status.AMIs {
			if _, found := s.best[fmt.Sprint(last.Requirements)]; !found {
				images = append(images, last)
			}
		}
	}
	return images, nil
}

// ImageFor returns the ID of the first image that suits a node with these labels, or "".
func ImageFor(images []awsv1.AMI, labels map[string]string) string {
	for _, image := range images {
		unmet := func(r corev1.NodeSelectorRequirement) bool {
			value, present := labels[r.Key]
			return !model.Requirement{Key: r.Key, Operator: r.Operator, Values: r.Values}.Admits(value, present)
		}
		if !slices.ContainsFunc(image.Requirements, unmet) {
			return image.ID
		}
	}
	return ""
}

type imageSearch struct {
	clients *awsapi.Clients
	now     time.Time
	inputs  []*ec2.DescribeImagesInput
	// Of the ids to look up, the promised ones came from parameters.
	ids, promised, seen []string
	// suits has, by ID, the kinds of hardware that an alias's image is for.
	suits map[string][]requirements
	// best is keyed by the text of its requirements.
	best map[string]candidate
}

type candidate struct {
	awsv1.AMI
	// created is in ISO 8601, and so sorts as text.
	created string
}

func (s *imageSearch) gather(ctx context.Context, class *awsv1.EC2NodeClass, kubernetes string) error {
	var parameters []publication
	if family, release, ok := class.Alias(); ok {
		var err error
		if parameters, err = publications(family, release, kubernetes); err != nil {
			return err
		}
	}
	for _, term := range class.Spec.AMISelectorTerms {
		switch {
		case term.ID != "":
			s.ids = append(s.ids, term.ID)
		case term.SSMParameter != "":
			parameters = append(parameters, publication{parameter: term.SSMParameter})
		case term.Name != "" || len(term.Tags) > 0:
			s.inputs = append(s.inputs, searchFor(term))
		}
	}
	for _, p := range parameters {
		output, err := s.clients.SSM.GetParameter(ctx, &ssm.GetParameterInput{Name: &p.parameter})
		if awsapi.IsNotFound(err) { // Not every release has every variant.
			continue
		}
		if err != nil {
			return fmt.Errorf("reading the SSM parameter %s: %w", p.parameter, err)
		}
		if output.Parameter != nil && strings.HasPrefix(aws.ToString(output.Parameter.Value), "ami-") {
			id := strings.TrimSpace(*output.Parameter.Value)
			s.ids = append(s.ids, id)
			s.promised = append(s.promised, id)
			s.suits[id] = append(s.suits[id], p.suits...)
		}
	}
	return nil
}

func searchFor(term awsv1.AMISelectorTerm) *ec2.DescribeImagesInput {
	input := &ec2.DescribeImagesInput{Filters: tagFilters(term.Tags)}
	if term.Name != "" {
		input.Filters = append(input.Filters, awsapi.Filter("name", term.Name))
		input.Owners = []string{"self", "amazon"} // Anybody can publish an image under any name.
	}
	if term.Owner != "" {
		input.Owners = []string{term.Owner}
	}
	return input
}

func (s *imageSearch) consider(image ec2types.Image) {
	id := aws.ToString(image.ImageId)
	s.seen = append(s.seen, id)
	var arch string
	switch image.Architecture {
	case ec2types.ArchitectureValuesX8664:
		arch = "amd64"
	case ec2types.ArchitectureValuesArm64:
		arch = "arm64"
	default:
		return
	}
	ends, err := time.Parse(time.RFC3339, aws.ToString(image.DeprecationTime))
	deprecated := err == nil && !ends.After(s.now)
	suits := s.suits[id]
	if len(suits) == 0 {
		suits = []requirements{nil}
	}
	for _, more := range suits {
		c := candidate{awsv1.AMI{
			ID: id, Name: aws.ToString(image.Name), Deprecated: deprecated,
			Requirements: append(requirements{in(corev1.LabelArchStable, arch)}, more...),
		}, aws.ToString(image.CreationDate)}
		key := fmt.Sprint(c.Requirements)
		if rival, ok := s.best[key]; !ok || c.beats(rival) {
			s.best[key] = c
		}
	}
}

func (c candidate) beats(rival candidate) bool {
	if c.Deprecated != rival.Deprecated {
		return rival.Deprecated
	}
	return cmp.Or(strings.Compare(c.created, rival.created), strings.Compare(c.Name, rival.Name), strings.Compare(c.ID, rival.ID)) > 0
}
