// Package profile makes and removes the IAM instance profiles of the classes that name a role.
package profile

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
)

// Manager looks after one cluster's profiles.
type Manager struct {
	IAM             *iam.Client
	Region, Cluster string
}

func (m *Manager) root() string { return "/karpenter/" + m.Region + "/" + m.Cluster + "/" }

func (m *Manager) pathOf(class *awsv1.EC2NodeClass) string { return m.root() + string(class.UID) + "/" }

// Ensure returns a profile that holds the class's role: the one in its status if that does.
func (m *Manager) Ensure(ctx context.Context, class *awsv1.EC2NodeClass) (string, error) {
	// IAM knows a role by its name alone, whatever its path.
	role := path.Base(class.Spec.Role)
	// The name follows from the class and the role, so a crash here leaves no second profile.
	digest := fnv.New64a()
	_, _ = digest.Write([]byte(m.Region + "/" + string(class.UID) + "/" + role)) // A hash takes any input.
	own := m.Cluster + "_" + strconv.FormatUint(digest.Sum64(), 10)

	for _, name := range slices.Compact([]string{class.Status.InstanceProfile, own}) {
		if holds, err := m.holds(ctx, name, role); err != nil || holds {
			return name, err
		}
	}
	_, err := m.IAM.CreateInstanceProfile(ctx, &iam.CreateInstanceProfileInput{InstanceProfileName: &own, Path: new(m.pathOf(class)), Tags: m.tags(class)})
	if err != nil && awsapi.Code(err) != "EntityAlreadyExists" {
		return "", fmt.Errorf("creating the instance profile %s: %w", own, err)
	}
	if _, err := m.IAM.AddRoleToInstanceProfile(ctx, &iam.AddRoleToInstanceProfileInput{InstanceProfileName: &own, RoleName: &role}); err != nil {
		return "", fmt.Errorf("adding the role %s to the instance profile %s: %w", role, own, err)
	}
	return own, nil
}

func (m *Manager) holds(ctx context.Context, name, role string) (bool, error) {
	found, err := m.get(ctx, name)
	if found == nil {
		return false, err
	}
	return slices.ContainsFunc(found.Roles, func(r iamtypes.Role) bool { return strings.EqualFold(aws.ToString(r.RoleName), role) }), nil
}

// get returns nil if there is no such profile.
func (m *Manager) get(ctx context.Context, name string) (*iamtypes.InstanceProfile, error) {
	if name == "" {
		return nil, nil
	}
	output, err := m.IAM.GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: &name})
	if awsapi.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the instance profile %s: %w", name, err)
	}
	return output.InstanceProfile, nil
}

func (m *Manager) tags(class *awsv1.EC2NodeClass) (list []iamtypes.Tag) {
	tags := map[string]string{}
	maps.Copy(tags, class.Spec.Tags)
	maps.Copy(tags, map[string]string{
		awsapi.TagClusterPrefix + m.Cluster: awsapi.Owned,
		awsapi.TagClusterName:               m.Cluster,
		awsv1.LabelNodeClass:                class.Name,
		corev1.LabelTopologyRegion:          m.Region,
	})
	for _, tag := range awsapi.Tags(tags) {
		list = append(list, iamtypes.Tag{Key: tag.Key, Value: tag.Value})
	}
	return list
}

// Release deletes the profiles that were made for a class, but for those that are in use.
func (m *Manager) Release(ctx context.Context, class *awsv1.EC2NodeClass, inUse func(name string) bool) error {
	profiles, err := m.list(ctx, m.pathOf(class))
	if err != nil {
		return err
	}
	// Older releases of Karpenter made profiles with no path. Only its tags tell one from a user's.
	if class.Spec.Role != "" {
		last, err := m.get(ctx, class.Status.InstanceProfile)
		if err != nil {
			return err
		}
		if last != nil && aws.ToString(last.Path) == "/" && m.madeFor(class, last.Tags) {
			profiles = append(profiles, *last)
		}
	}
	return m.delete(ctx, slices.DeleteFunc(profiles, func(p iamtypes.InstanceProfile) bool { return inUse(aws.ToString(p.InstanceProfileName)) }))
}

func (m *Manager) madeFor(class *awsv1.EC2NodeClass, tags []iamtypes.Tag) bool {
	has := func(key, value string) bool {
		return slices.ContainsFunc(tags, func(t iamtypes.Tag) bool { return aws.ToString(t.Key) == key && aws.ToString(t.Value) == value })
	}
	return has(awsapi.TagClusterPrefix+m.Cluster, awsapi.Owned) && has(awsv1.LabelNodeClass, class.Name) && has(corev1.LabelTopologyRegion, m.Region)
}

// Sweep deletes the cluster's profiles that were made before a time and are not in use.
func (m *Manager) Sweep(ctx context.Context, before time.Time, inUse func(name string) bool) error {
	profiles, err := m.list(ctx, m.root())
	if err != nil {
		return err
	}
	return m.delete(ctx, slices.DeleteFunc(profiles, func(p iamtypes.InstanceProfile) bool {
		return aws.ToTime(p.CreateDate).After(before) || inUse(aws.ToString(p.InstanceProfileName))
	}))
}

func (m *Manager) list(ctx context.Context, prefix string) ([]iamtypes.InstanceProfile, error) {
	profiles, err := awsapi.All(ctx, iam.NewListInstanceProfilesPaginator(m.IAM, &iam.ListInstanceProfilesInput{PathPrefix: &prefix}),
		func(page *iam.ListInstanceProfilesOutput) []iamtypes.InstanceProfile { return page.InstanceProfiles })
	if err != nil {
		return nil, fmt.Errorf("listing instance profiles: %w", err)
	}
	// What is listed is deleted, so the filter is not taken on trust.
	return slices.DeleteFunc(profiles, func(p iamtypes.InstanceProfile) bool { return !strings.HasPrefix(aws.ToString(p.Path), prefix) }), nil
}

func (m *Manager) delete(ctx context.Context, profiles []iamtypes.InstanceProfile) error {
	var errs []error
	note := func(name *string, err error) {
		if err != nil && !awsapi.IsNotFound(err) {
			errs = append(errs, fmt.Errorf("deleting the instance profile %s: %w", *name, err))
		}
	}
	for _, p := range profiles {
		for _, role := range p.Roles {
			_, err := m.IAM.RemoveRoleFromInstanceProfile(ctx, &iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: p.InstanceProfileName, RoleName: role.RoleName})
			note(p.InstanceProfileName, err)
		}
		_, err := m.IAM.DeleteInstanceProfile(ctx, &iam.DeleteInstanceProfileInput{InstanceProfileName: p.InstanceProfileName})
		note(p.InstanceProfileName, err)
	}
	return errors.Join(errs...)
}
