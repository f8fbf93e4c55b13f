//go:build moto

package aws_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/awssim"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/cloud/aws"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
	"tenon.sh/tenon/internal/cloud/aws/inventory"
	"tenon.sh/tenon/internal/controller/interruption"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/sandbox"
	"tenon.sh/tenon/internal/sandbox/sandboxtest"
)

func startMoto(t *testing.T) awssdk.Config {
	t.Helper()
	port, err := sandbox.FreePort()
	must(t, err)
	cmd := exec.Command(os.Getenv("MOTO_SERVER"), "--host=127.0.0.1", "--port="+port)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "AWS_EC2_METADATA_DISABLED=true"}
	process, err := sandbox.StartProcess("moto_server", cmd, filepath.Join(t.TempDir(), "moto.log"))
	if err != nil {
		t.Fatalf("%v; run `make test-moto`", err)
	}
	t.Cleanup(process.Kill)
	config := awssim.ConfigFor("http://127.0.0.1:" + port)
	sandboxtest.Eventually(t, "moto", func() error {
		_, err := sqs.NewFromConfig(config).ListQueues(t.Context(), &sqs.ListQueuesInput{})
		return err
	})
	return config
}

// newMotoWorld uses moto's default VPC and one of its images. It has no EKS parameters, so aliases cannot be tried.
func newMotoWorld(t *testing.T) (*world, *awsapi.Clients) {
	w := worldOn(t, startMoto(t))
	clients, ctx := awsapi.New(w.sdk, quick), t.Context()
	subnets, err := clients.EC2.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{})
	must(t, err)
	images, err := clients.EC2.DescribeImages(ctx, &ec2.DescribeImagesInput{Filters: []ec2types.Filter{awsapi.Filter("architecture", "x86_64")}})
	must(t, err)
	_, err = clients.EC2.CreateTags(ctx, &ec2.CreateTagsInput{
		Resources: []string{*subnets.Subnets[0].SubnetId, *subnets.Subnets[1].SubnetId}, Tags: awsapi.Tags(w.class.Spec.SubnetSelectorTerms[0].Tags),
	})
	must(t, err)
	_, err = clients.IAM.CreateRole(ctx, &iam.CreateRoleInput{RoleName: &w.class.Spec.Role, AssumeRolePolicyDocument: new("{}")})
	must(t, err)

	s := &w.class.Spec
	s.AMIFamily, s.AMISelectorTerms = awsv1.AMIFamilyBottlerocket, []awsv1.AMISelectorTerm{{ID: *images.Images[0].ImageId}}
	s.SecurityGroupSelectorTerms = []awsv1.SecurityGroupSelectorTerm{{Name: "default"}}
	w.options.VersionFromEKS, w.options.ClusterEndpoint, w.options.ClusterCABundle = false, "https://cluster.invalid", "Y2E="
	w.start()
	return w, clients
}

func TestMotoFromAClassToAnInstanceAndBack(t *testing.T) {
	w, clients := newMotoWorld(t)
	ctx := t.Context()
	if got := w.condition(awsv1.ConditionReady); got != "True/Ready" || len(w.class.Status.Subnets) != 2 {
		t.Fatalf("the class has %+v", w.class.Status)
	}
	for _, capacityType := range []string{karpv1.CapacityTypeOnDemand, karpv1.CapacityTypeSpot} {
		claim := w.claim(capacityType, ofType("m5.large"), in(karpv1.LabelCapacityType, capacityType))
		launched := w.launch(claim)
		listed, err := w.provider.List(ctx)
		if err != nil || len(listed) != 1 || listed[0].ProviderID != launched.ProviderID || listed[0].ClaimUID != claim.UID || listed[0].Labels[karpv1.LabelCapacityType] != capacityType {
			t.Fatalf("launched %+v, and List = %+v, %v", launched, listed, err)
		}

		claim.Status.NodeName = "node-" + capacityType
		must(t, w.api.Status().Update(ctx, claim))
		_, err = w.provider.ReconcileTags(ctx, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(claim)})
		must(t, err)
		named, err := clients.EC2.DescribeInstances(ctx, &ec2.DescribeInstancesInput{Filters: []ec2types.Filter{awsapi.Filter("tag:Name", claim.Status.NodeName)}})
		if err != nil || len(named.Reservations) != 1 {
			t.Errorf("the instance is not named after its node: %v", err)
		}

		interrupt(t, w, clients, claim)
		must(t, w.provider.Terminate(ctx, launched.ProviderID))
		if err := w.provider.Terminate(ctx, launched.ProviderID); !errors.Is(err, cloud.ErrNotFound) {
			t.Errorf("of an ended instance: %v", err)
		}
	}
	if _, err := w.provider.Get(ctx, "aws:///us-east-1a/i-0123456789abcdef0"); !errors.Is(err, cloud.ErrNotFound) {
		t.Errorf("of an unknown instance: %v", err)
	}

	// moto lists every profile, whatever path is asked for.
	_, err := clients.IAM.CreateInstanceProfile(ctx, &iam.CreateInstanceProfileInput{InstanceProfileName: new("strangers")})
	must(t, err)
	must(t, w.api.Delete(ctx, w.class))
	must(t, w.reconcile())
	profiles, err := clients.IAM.ListInstanceProfiles(ctx, &iam.ListInstanceProfilesInput{})
	must(t, err)
	templates, err := clients.EC2.DescribeLaunchTemplates(ctx, &ec2.DescribeLaunchTemplatesInput{})
	must(t, err)
	if len(profiles.InstanceProfiles) != 1 || *profiles.InstanceProfiles[0].InstanceProfileName != "strangers" || len(templates.LaunchTemplates) > 0 {
		t.Errorf("%d profiles and %d templates are left, want only the stranger's profile", len(profiles.InstanceProfiles), len(templates.LaunchTemplates))
	}
}

// interrupt sends a spot warning through SQS, and waits for the claim to go.
func interrupt(t *testing.T, w *world, clients *awsapi.Clients, claim *karpv1.NodeClaim) {
	queue, err := clients.SQS.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: &claim.Name})
	must(t, err)
	_, err = clients.SQS.SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: queue.QueueUrl, MessageBody: new(fmt.Sprintf(
		`{"version":"0","source":"aws.ec2","detail-type":"EC2 Spot Instance Interruption Warning","detail":{"instance-id":%q}}`, aws.InstanceID(claim.Status.ProviderID)))})
	must(t, err)
	watcher := interruption.Watcher{Client: w.api, AWS: clients, Clock: w.clock, Recorder: w.provider.Recorder, Log: w.provider.Log, Queue: claim.Name, Interrupted: w.provider.Interrupted}
	must(t, watcher.CheckStatus(t.Context()))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() { _ = watcher.FollowQueue(ctx) }()
	sandboxtest.Eventually(t, "the claim to go", func() error {
		if err := w.api.Get(ctx, client.ObjectKeyFromObject(claim), &karpv1.NodeClaim{}); err != nil {
			return client.IgnoreNotFound(err)
		}
		return errors.New("it is there")
	})
}

// moto's instance types are a copy of EC2's own answers, so they test the formulas against the published figures.
func TestMotoTypesGiveTheBuiltInFigures(t *testing.T) {
	loaded, err := inventory.Load(t.Context(), awsapi.New(startMoto(t), quick), inventory.Options{MemoryOverhead: 0.075})
	must(t, err)
	builtin, err := catalog.Builtin()
	must(t, err)
	compared, explained := 0, map[string]int{}
	for _, published := range builtin {
		derived, ok := loaded.Stock().Type(published.Name)
		if !ok {
			continue
		}
		compared++
		want, got := figures(published), figures(derived.InstanceType)
		for key := range sets.KeySet(want).Union(sets.KeySet(got)) {
			switch {
			case want[key] == got[key]:
			case key == awsv1.LabelNetworkBandwidth && want[key] == "":
				explained["the published table has no network bandwidth"]++
			case key == string(model.ResourceNVIDIAGPU) && want[awsv1.LabelGPUCount] == "0":
				explained["a fraction of a GPU counts as one"]++
			case key == awsv1.LabelEBSBandwidth && strings.HasSuffix(want[awsv1.LabelFamily], "8gn") && got[key] == "60000":
				explained["moto's copy has half the EBS bandwidth"]++
			default:
				t.Errorf("%s: %s is %q, and was published as %q", published.Name, key, got[key], want[key])
			}
		}
	}
	if t.Logf("%d types compared, with the differences %v", compared, explained); compared < 1000 {
		t.Error("too few")
	}
}

func figures(t *model.InstanceType) map[string]string {
	all := maps.Clone(t.Labels)
	for name := range t.Capacity {
		all[string(name)] = fmt.Sprint(t.Capacity[name], "/", t.Allocatable[name])
	}
	return all
}
