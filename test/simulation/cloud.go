package simulation

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/model"
)

var errCloud = errors.New("the cloud did not answer")

// machine is an instance, with what only the world knows of it. Its Node is named by its provider ID.
type machine struct {
	cloud.Instance
	// claim is as it was at the launch.
	claim *karpv1.NodeClaim
	// ready and agentDone say how far it has started.
	ready, agentDone bool
	agentBroken      bool
	// warming machines have an undeclared taint that is about to go.
	warming, ending bool
}

// machines is the cloud's own state, which outlives a crash.
type machines struct {
	*simulation
	running  []*machine
	launched int
	// undersized nodes have an eighth of their memory less than the catalog says.
	undersized bool
}

func (c *machines) trueAllocatable(capacity, predicted model.Resources) corev1.ResourceList {
	allocatable := maps.Clone(predicted)
	if c.undersized {
		allocatable[corev1.ResourceMemory] -= capacity[corev1.ResourceMemory] / 8
	}
	return allocatable.List()
}

func (c *machines) with(providerID string) *machine {
	if i := slices.IndexFunc(c.running, func(m *machine) bool { return m.ProviderID == providerID }); i >= 0 {
		return c.running[i]
	}
	return nil
}

func (c *machines) launch(claim *karpv1.NodeClaim) (*machine, error) {
	if i := slices.IndexFunc(c.running, func(m *machine) bool { return m.ClaimUID == claim.UID }); i >= 0 {
		return c.running[i], nil
	}
	choices := model.Order{
		Requirements: model.RequirementsOf(claim.Spec.Requirements), Labels: claim.Labels, Requests: model.ResourcesOf(claim.Spec.Resources.Requests),
	}.Choices(c.scenario.types)
	slices.SortStableFunc(choices, func(a, b model.Choice) int { return cmp.Compare(a.Offering.Price, b.Offering.Price) })
	// A shortage leaves nothing, or only a dearer offering.
	if len(choices) > 0 && c.faults.strikes(NoCapacity) {
		choices = choices[pick(c.timeline, []int{len(choices), 1 + c.random.IntN(len(choices))}):]
	}
	if len(choices) == 0 {
		return nil, cloud.ErrNoCapacity
	}
	c.launched++
	chosen := choices[0]
	m := &machine{claim: claim.DeepCopy(), Instance: cloud.Instance{
		ProviderID: "machine-" + strconv.Itoa(c.launched), ClaimUID: claim.UID, LaunchedAt: c.clock.Now(), Price: chosen.Offering.Price,
		Labels: maps.Clone(chosen.Type.Labels), Capacity: chosen.Type.Capacity, Allocatable: chosen.Type.Allocatable,
	}}
	maps.Copy(m.Labels, chosen.Offering.Labels)
	c.running = append(c.running, m)
	c.tracef("cloud: launched %s for %s: %s in %s", m.ProviderID, claim.Name, chosen.Type.Name, chosen.Offering.Zone)
	c.judge.checkLaunch(m)
	c.cluster.boot(m)
	return m, nil
}

func (c *machines) end(m *machine) {
	if i := slices.Index(c.running, m); i >= 0 {
		c.tracef("cloud: %s is gone", m.ProviderID)
		c.running = slices.Delete(c.running, i, i+1)
		c.cluster.mourn(m)
	}
}

// provider is one process's way to the cloud.
type provider struct{ p *process }

func (c provider) call(serve func() error) error {
	p := c.p
	p.dawdle()
	p.crashOn(CrashBefore)
	if p.dead || p.faults.strikes(CloudError) {
		return errCloud
	}
	err := serve()
	p.dawdle()
	p.crashOn(CrashAfter)
	if p.faults.strikes(LostCloudReply) {
		return errCloud
	}
	return err
}

func (provider) NodeClassKinds() []schema.GroupVersionKind {
	return []schema.GroupVersionKind{kwokv1alpha1.GroupVersion.WithKind(kwokv1alpha1.KindKWOKNodeClass)}
}

func (c provider) Catalog(context.Context, karpv1.NodeClassReference) ([]*model.InstanceType, error) {
	if c.p.faults.strikes(CloudError) {
		return nil, errCloud
	}
	return c.p.scenario.types, nil
}

func (c provider) Launch(_ context.Context, claim *karpv1.NodeClaim) (*cloud.Instance, error) {
	var m *machine
	err := c.call(func() (err error) {
		m, err = c.p.cloud.launch(claim)
		return err
	})
	if err != nil {
		return nil, err
	}
	return new(m.Instance), nil
}

func (c provider) Get(_ context.Context, providerID string) (*cloud.Instance, error) {
	var m *machine
	err := c.call(func() error {
		m = c.p.cloud.with(providerID)
		return nil
	})
	if err != nil || m == nil {
		return nil, cmp.Or(err, cloud.ErrNotFound)
	}
	return new(m.Instance), nil
}

func (c provider) List(context.Context) ([]*cloud.Instance, error) {
	var instances []*cloud.Instance
	err := c.call(func() error {
		for _, m := range c.p.cloud.running {
			instances = append(instances, new(m.Instance))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return instances, nil
}

func (c provider) Terminate(_ context.Context, providerID string) error {
	return c.call(func() error {
		m := c.p.cloud.with(providerID)
		if m == nil {
			return cloud.ErrNotFound
		}
		if !m.ending {
			m.ending = true
			c.p.after(c.p.between(0, 8*time.Second), func() { c.p.cloud.end(m) })
		}
		return nil
	})
}
