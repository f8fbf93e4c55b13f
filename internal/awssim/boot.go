package awssim

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/bootstrap"
	"tenon.sh/tenon/internal/kubelet"
	"tenon.sh/tenon/internal/model"
)

const tick = 50 * time.Millisecond

// stripesDisks finds each family's way to ask for RAID0.
var stripesDisks = regexp.MustCompile(`(?i)raid0|mount-instance-storage`)

// Boot has instances join a cluster as Nodes until ctx ends.
// It deletes the Nodes of those that end, as the cloud's controller manager would.
func (s *Server) Boot(ctx context.Context, cluster client.Client) {
	for pause(ctx) {
		joining, leaving := s.due()
		for _, i := range joining {
			s.join(ctx, cluster, i)
		}
		for _, i := range leaving {
			s.leave(ctx, cluster, i)
		}
	}
}

// join is tried again at the next tick if the cluster fails, but not if the instance does.
func (s *Server) join(ctx context.Context, cluster client.Client, i *Instance) {
	node, err := s.nodeOf(i)
	if err != nil {
		s.log.Warn("an instance does not boot", "instance", i.ID, "error", err)
	} else if err := cluster.Create(ctx, node); client.IgnoreAlreadyExists(err) != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	i.booted = true
}

func (s *Server) leave(ctx context.Context, cluster client.Client, i *Instance) {
	err := cluster.Delete(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: nodeName(i)}})
	s.mu.Lock()
	defer s.mu.Unlock()
	i.nodeFinished = client.IgnoreNotFound(err) == nil
}

// due ends the spot instances whose notice has run out, and returns those whose Nodes are to come or go.
func (s *Server) due() (joining, leaving []*Instance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, i := range s.instances {
		if !i.reclaimed.IsZero() && time.Now().After(i.reclaimed) {
			s.end(i)
		}
		if i.Ended.IsZero() && !i.booted && time.Since(i.Launched) >= s.account.BootDelay.Duration {
			joining = append(joining, i)
		}
		if !i.Ended.IsZero() && !i.nodeFinished && time.Since(i.Ended) >= shutdownTime {
			leaving = append(leaving, i)
		}
	}
	return joining, leaving
}

func nodeName(i *Instance) string { return i.ID + ".ec2.internal" }

// nodeOf gives a Node only what its machine could know: its own hardware, its disks and its user data.
func (s *Server) nodeOf(i *Instance) (*corev1.Node, error) {
	s.mu.Lock()
	family := cmp.Or(s.published[i.Image].family, awsv1.AMIFamilyCustom)
	s.mu.Unlock()
	data, err := bootstrap.Decompress(i.UserData)
	if err != nil {
		return nil, err
	}
	// What Tenon generated must be in the image's own format. A user's script is given the benefit of the doubt.
	format := family
	if !bytes.Contains(data, []byte(karpv1.LabelDoNotSyncTaints)) {
		format = awsv1.AMIFamilyCustom
	} else if !bytes.Contains(data, []byte(clusterEndpoint)) && !family.IsWindows() {
		return nil, errors.New("its user data does not name the cluster's endpoint")
	}
	booted, err := bootstrap.Read(format, data)
	if err != nil {
		return nil, err
	}
	class := &awsv1.EC2NodeClass{Spec: awsv1.EC2NodeClassSpec{AMIFamily: family}}
	if stripesDisks.Match(data) {
		class.Spec.InstanceStorePolicy = awsv1.InstanceStorePolicyRAID0
	}
	for _, disk := range i.Template.BlockDeviceMappings {
		if disk.Ebs != nil && disk.Ebs.VolumeSize != nil {
			size := resource.NewQuantity(int64(*disk.Ebs.VolumeSize)<<30, resource.BinarySI)
			class.Spec.BlockDeviceMappings = append(class.Spec.BlockDeviceMappings, awsv1.BlockDeviceMapping{DeviceName: aws.ToString(disk.DeviceName), EBS: &awsv1.BlockDevice{VolumeSize: size}})
		}
	}
	t, err := s.catalog.Booted(class, i.Type, booted)
	if err != nil {
		return nil, err
	}

	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name:        nodeName(i),
			Labels:      labelsOf(i, t),
			Annotations: map[string]string{kubelet.FakeNodeAnnotation: kubelet.FakeNodeValue},
		},
		Spec: corev1.NodeSpec{ProviderID: i.ProviderID(), Taints: booted.Taints},
	}
	maps.Copy(node.Labels, booted.Labels)
	kubelet.Equip(node, t)
	kubelet.MarkStarting(node, time.Now())
	return node, nil
}

// labelsOf returns those that the kubelet and the cloud's controller manager set.
func labelsOf(i *Instance, t *model.InstanceType) map[string]string {
	labels := map[string]string{
		corev1.LabelHostname:       nodeName(i),
		corev1.LabelTopologyRegion: Region,
		corev1.LabelTopologyZone:   i.Zone,
		awsv1.LabelZoneID:          zoneID(i.Zone),
	}
	for _, key := range []string{corev1.LabelInstanceTypeStable, corev1.LabelArchStable, corev1.LabelOSStable, corev1.LabelWindowsBuild} {
		if value, ok := t.Labels[key]; ok {
			labels[key] = value
		}
	}
	for alias, key := range model.LabelAliases() {
		labels[alias] = labels[key]
	}
	return labels
}
