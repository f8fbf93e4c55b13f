package e2e

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/awssim"
	"tenon.sh/tenon/internal/sandbox/sandboxtest"
)

// newAWSCluster returns one whose controller uses the AWS provider, with a pool and a class that are yet to be created.
func newAWSCluster(t *testing.T) (*cluster, *karpv1.NodePool, *awsv1.EC2NodeClass) {
	t.Helper()
	account := awssim.NewAccount(awssim.DefaultCluster)
	account.BootDelay.Duration = 500 * time.Millisecond
	pool, class := newEC2Pool("default", awsv1.AMIFamilyAL2023)
	discovery := awsv1.TagSelector{"karpenter.sh/discovery": account.Cluster}
	class.Spec.AMISelectorTerms = []awsv1.AMISelectorTerm{{Alias: "al2023@latest"}}
	class.Spec.SubnetSelectorTerms, class.Spec.SecurityGroupSelectorTerms = []awsv1.SubnetSelectorTerm{{Tags: discovery}}, []awsv1.SecurityGroupSelectorTerm{{Tags: discovery}}
	allowTypes(pool, "c6a.large", "m6a.large")
	return newClusterWith(t, sandboxtest.Options{AWS: &account}), pool, class
}

// waitForInstances waits until n instances run, each with a claim and a Node, and nothing else does.
func (c *cluster) waitForInstances(n int) (instances []awssim.Instance) {
	c.t.Helper()
	c.eventually(fmt.Sprint(n, " instances, none leaked"), func() error {
		var running, claimed, joined []string
		instances = c.sandbox.AWS().Instances()
		for _, instance := range instances {
			running = append(running, instance.ProviderID())
		}
		for _, claim := range c.claims() {
			claimed = append(claimed, claim.Status.ProviderID)
		}
		for _, node := range c.nodes() {
			joined = append(joined, node.Spec.ProviderID)
		}
		for _, ids := range [][]string{running, claimed, joined} {
			slices.Sort(ids)
		}
		if len(running) != n || !slices.Equal(running, claimed) || !slices.Equal(running, joined) {
			return fmt.Errorf("%q run, %q are claimed and %q have joined", running, claimed, joined)
		}
		return nil
	})
	return instances
}

func (c *cluster) wantLaunched(n int) {
	c.t.Helper()
	if got := c.sandbox.AWS().Census().Launched; got != n {
		c.t.Errorf("%d instances were launched, want %d", got, n)
	}
}

func TestOnAWSANodeComesAndGoesAndLeavesNothing(t *testing.T) {
	c, pool, class := newAWSCluster(t)
	pool.Spec.Template.Spec.Taints = []corev1.Taint{{Key: "team", Value: "a", Effect: corev1.TaintEffectNoSchedule}}
	web := newDeployment("web", 1, "1")
	web.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: "team", Operator: corev1.TolerationOpExists}}
	web.Spec.Template.Spec.NodeSelector = map[string]string{awsv1.LabelTenancy: "dedicated"}
	c.create(class, pool, web)
	c.startTenon()
	c.waitForRunning("web", 1)
	claim := c.waitForClaims(1)[0]
	c.waitFor(claim, "the instance to be tagged", func() bool { return claim.Annotations[awsv1.AnnotationTagged] == "true" })
	instance, node := c.waitForInstances(1)[0], c.nodes()[0]
	if instance.Tags["Name"] != node.Name || instance.Tags["karpenter.sh/nodeclaim"] != claim.Name || instance.Tenancy != "dedicated" || !nodeHasTaint(node, "team", "") {
		t.Errorf("the instance is %+v, and its node has the taints %v", instance, node.Spec.Taints)
	}

	c.delete(class, pool, web)
	c.waitForGone(class)
	c.waitForInstances(0)
	if census := c.sandbox.AWS().Census(); census.Templates+census.Profiles+census.Throttled > 0 {
		t.Errorf("the account is left with %+v", census)
	}
}

func TestASpotWarningBringsAReplacementBeforeTheInstanceEnds(t *testing.T) {
	c, pool, class := newAWSCluster(t)
	pool.Spec.Template.Spec.Requirements = []karpv1.Requirement{{Key: karpv1.LabelCapacityType, Operator: corev1.NodeSelectorOpIn, Values: []string{karpv1.CapacityTypeSpot}}}
	allowTypes(pool, "c6a.large")
	// No drain can move this pod, so only the warning can bring another node.
	web := newDeployment("web", 1, "1")
	web.Spec.Template.Annotations[karpv1.AnnotationDoNotDisrupt] = "true"
	c.create(class, pool, web)
	c.startTenon()
	c.waitForRunning("web", 1)
	warned, claim := c.waitForInstances(1)[0], c.claims()[0]

	c.must(c.sandbox.AWS().Afflict(warned.ID, "spot-interruption"))
	c.waitForEvent("SpotInterrupted", claim.Name, "")
	if replacement := c.waitForInstances(2)[1]; replacement.Zone == warned.Zone {
		t.Errorf("the replacement is in the interrupted pool of %s", warned.Zone)
	}
	c.must(c.sandbox.AWS().Afflict(warned.ID, "termination"))
	c.delete(c.pods("web")[0]) // As Kubernetes would, once the Node is gone.
	c.waitForGone(claim)
	c.waitForRunning("web", 1)
	c.waitForInstances(1)
	c.wantLaunched(2)
	c.eventually("the queue to be empty", func() error {
		if left := c.sandbox.AWS().Census().Messages; left > 0 {
			return fmt.Errorf("it has %d messages", left)
		}
		return nil
	})
}

func TestAnImpairedInstanceIsReplacedByForce(t *testing.T) {
	c, pool, class := newAWSCluster(t)
	web := newDeployment("web", 1, "1")
	web.Spec.Template.Annotations[karpv1.AnnotationDoNotDisrupt] = "true"
	c.create(class, pool, web)
	tenon := c.startTenon()
	c.waitForRunning("web", 1)
	claim := c.claims()[0]
	c.must(c.sandbox.AWS().Afflict(c.waitForInstances(1)[0].ID, "impairment"))
	tenon.restart() // The checks are read at the start, and then each minute.
	c.waitForGone(claim)
	c.waitForRunning("web", 1)
	c.waitForInstances(1)
}

func TestAZoneOutOfCapacityIsPlannedAround(t *testing.T) {
	c, pool, class := newAWSCluster(t)
	c.sandbox.AWS().Update(func(a *awssim.Account) { a.SoldOut = []string{"*/us-east-1a/*"} })
	web := newDeployment("web", 3, "1500m")
	web.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.ScheduleAnyway, LabelSelector: appSelector("web"),
	}}
	c.create(class, pool, web)
	c.startTenon()
	c.waitForEvent("InsufficientCapacityError", "", "InsufficientInstanceCapacity")
	c.waitForRunning("web", 3)
	c.waitForInstances(3)
	c.wantLaunched(3)
}

func TestANewImageRollsTheFleetWithinItsBudget(t *testing.T) {
	c, pool, class := newAWSCluster(t)
	pool.Spec.Disruption.Budgets = []karpv1.Budget{{Nodes: "1"}}
	c.create(class, pool, newDeployment("web", 3, "1500m"))
	c.startTenon()
	c.waitForRunning("web", 3)
	old := c.waitForInstances(3)[0].Image

	c.sandbox.AWS().Update(func(a *awssim.Account) { a.Release = "v20270101" })
	c.update(class, func() { metav1.SetMetaDataAnnotation(&class.ObjectMeta, "example.com/look-again", "now") })
	for left := 2; left >= 0; left-- {
		c.eventually(fmt.Sprint(left, " old instances"), func() error {
			// A node whose instance is shutting down is empty, and no longer counts against the budget.
			nodes, instances := c.nodes(), c.sandbox.AWS().Instances()
			leaving := slices.DeleteFunc(nodes, func(node *corev1.Node) bool {
				return !nodeHasTaint(node, karpv1.TaintKeyDisrupted, "") ||
					!slices.ContainsFunc(instances, func(i awssim.Instance) bool { return i.ProviderID() == node.Spec.ProviderID })
			})
			if len(leaving) > 1 || len(instances) < 3 || len(instances) > 4 {
				t.Fatalf("%d nodes are leaving at once, and %d instances run", len(leaving), len(instances))
			}
			if n := len(slices.DeleteFunc(instances, func(i awssim.Instance) bool { return i.Image != old })); n > left {
				return fmt.Errorf("there are %d", n)
			}
			return nil
		})
	}
	c.waitForRunning("web", 3)
	c.waitForInstances(3)
	c.wantLaunched(6)
}

func TestAKillBetweenCreateFleetAndTheStatusWriteLeaksNothing(t *testing.T) {
	for name, deleted := range map[string]bool{"the claim stays": false, "the claim is deleted meanwhile": true} {
		t.Run(name, func(t *testing.T) {
			c, pool, class := newAWSCluster(t)
			c.create(class, pool)
			tenon := c.startTenon()
			killed := make(chan struct{})
			c.sandbox.AWS().After("CreateFleet", sync.OnceValue(func() bool { tenon.kill(); close(killed); return true }))
			c.create(newDeployment("web", 1, "1"))
			c.eventually("the launch", func() error {
				select {
				case <-killed:
					return nil
				default:
					return fmt.Errorf("the calls are %v", c.sandbox.AWS().Census().Calls)
				}
			})
			claim, launches := c.claims()[0], 1
			if claim.Status.ProviderID != "" {
				t.Fatal("the status was written before the kill")
			}
			if deleted {
				c.delete(claim)
				launches++
			}
			tenon.start()
			c.waitForRunning("web", 1)
			c.waitForInstances(1)
			c.wantLaunched(launches)
		})
	}
}
