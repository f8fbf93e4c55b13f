package aws

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"golang.org/x/sync/singleflight"
	"k8s.io/utils/clock"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
)

const (
	templatePrefix = awsv1.Group + "/"
	// templateIdle outlasts a launch that is retried until it times out.
	templateIdle = 10 * time.Minute
)

// templates are named by their content, and so are never changed. It is safe for concurrent use.
type templates struct {
	ec2     *ec2.Client
	cluster string
	clock   clock.PassiveClock

	creating singleflight.Group
	// used has the time at which each template that is known to exist was last needed, or first seen.
	used sync.Map
}

func newTemplates(client *ec2.Client, cluster string, clock clock.PassiveClock) *templates {
	return &templates{ec2: client, cluster: cluster, clock: clock}
}

// ensure returns the name of a template with this content.
func (t *templates) ensure(ctx context.Context, data *ec2types.RequestLaunchTemplateData, tags map[string]string) (string, error) {
	content, err := json.Marshal([]any{data, tags})
	if err != nil {
		return "", err
	}
	name := templatePrefix + decimalHash(content)
	_, err, _ = t.creating.Do(name, func() (any, error) {
		if _, exists := t.used.Load(name); !exists {
			_, err := t.ec2.CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{
				LaunchTemplateName: &name, LaunchTemplateData: data,
				TagSpecifications: []ec2types.TagSpecification{{ResourceType: ec2types.ResourceTypeLaunchTemplate, Tags: awsapi.Tags(tags)}},
			})
			if err != nil && awsapi.Code(err) != "InvalidLaunchTemplateName.AlreadyExistsException" {
				return nil, fmt.Errorf("creating a launch template: %w", err)
			}
		}
		t.used.Store(name, t.clock.Now())
		return nil, nil
	})
	return name, err
}

func (t *templates) forget(names []string) {
	for _, name := range names {
		t.used.Delete(name)
	}
}

// sweep deletes the cluster's idle templates, those of an earlier leader too.
func (t *templates) sweep(ctx context.Context) error {
	return t.deleteWhere(ctx, func(name string) bool {
		since, _ := t.used.LoadOrStore(name, t.clock.Now())
		return t.clock.Since(since.(time.Time)) > templateIdle
	})
}

func (t *templates) release(ctx context.Context, class *awsv1.EC2NodeClass) error {
	return t.deleteWhere(ctx, func(string) bool { return true }, awsapi.Filter("tag:"+awsv1.LabelNodeClass, class.Name))
}

func (t *templates) deleteWhere(ctx context.Context, doomed func(name string) bool, filters ...ec2types.Filter) error {
	input := &ec2.DescribeLaunchTemplatesInput{MaxResults: aws.Int32(200), Filters: append(filters, awsapi.Filter("tag:"+awsapi.TagClusterName, t.cluster))}
	listed, err := awsapi.All(ctx, ec2.NewDescribeLaunchTemplatesPaginator(t.ec2, input),
		func(page *ec2.DescribeLaunchTemplatesOutput) []ec2types.LaunchTemplate { return page.LaunchTemplates })
	if err != nil {
		return fmt.Errorf("listing launch templates: %w", err)
	}
	var errs []error
	for _, template := range listed {
		name := aws.ToString(template.LaunchTemplateName)
		if !strings.HasPrefix(name, templatePrefix) || !doomed(name) {
			continue
		}
		_, err := t.ec2.DeleteLaunchTemplate(ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateName: &name})
		if err != nil && !awsapi.IsNotFound(err) {
			errs = append(errs, fmt.Errorf("deleting the launch template %s: %w", name, err))
			continue
		}
		t.used.Delete(name)
	}
	return errors.Join(errs...)
}
