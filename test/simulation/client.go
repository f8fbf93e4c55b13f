package simulation

import (
	"context"
	"errors"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/controller/index"
)

// podGraceSeconds is every pod's terminationGracePeriodSeconds.
const podGraceSeconds = 30

var errUnreachable = errors.New("connection refused")

// request carries one call to the API server and its answer back, or fails to.
func (p *process) request(serve func() error) error {
	p.dawdle()
	if p.dead || p.faults.outageLeft() > 0 {
		return errUnreachable
	}
	switch {
	case p.faults.strikes(RefusedRequest):
		return pick(p.timeline, []error{
			apierrors.NewTooManyRequests("slow down", 1),
			apierrors.NewForbidden(corev1.Resource("any"), "", errors.New("denied by a policy")),
		})
	case p.faults.strikes(LostRequest):
		return context.DeadlineExceeded
	}
	err := serve()
	p.dawdle()
	if p.faults.strikes(LostReply) {
		return context.DeadlineExceeded
	}
	return err
}

// write is a request that a crash can fall on either side of. A successful one leaves its answer in object.
func (p *process) write(object client.Object, serve func() (client.Object, error)) error {
	p.crashOn(CrashBefore)
	var answer client.Object
	err := p.request(func() (err error) {
		p.judge.lastWrite = p.now
		answer, err = serve()
		return err
	})
	p.crashOn(CrashAfter)
	if err != nil {
		p.tracef("tenon: writing %T %s: %v", object, object.GetName(), err)
	} else if answer != nil {
		assign(object, clone(answer))
	}
	return err
}

// contested returns the stored object, perhaps just after somebody else has written to it.
func (p *process) contested(object client.Object) (client.Object, error) {
	if p.faults.strikes(Conflict) {
		edit(p.api, "rival", object, func(client.Object) {})
	}
	return p.api.current(object, nil)
}

// liveReader bypasses the cache.
type liveReader struct{ *process }

func (r liveReader) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	return r.request(func() error { return r.api.get(key, into) })
}

func (r liveReader) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	byNode := indexKey{reflect.TypeFor[*corev1.Pod](), index.PodNodeName}
	return r.request(func() error {
		found, err := r.api.matching(itemKind(list), new(client.ListOptions).ApplyOptions(options), indexes{byNode: r.indexes[byNode]})
		fill(list, found, false)
		return err
	})
}

// cachedClient reads from the process's cache and writes to the server. A call that it lacks panics, which fails the run.
type cachedClient struct {
	client.Client
	p      *process
	scheme *runtime.Scheme
}

func (c cachedClient) Scheme() *runtime.Scheme { return c.scheme }

func (c cachedClient) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	c.p.watchKind(reflect.TypeOf(into))
	return c.p.cache.get(key, into)
}

func (c cachedClient) List(_ context.Context, list client.ObjectList, given ...client.ListOption) error {
	k, options := itemKind(list), new(client.ListOptions).ApplyOptions(given)
	c.p.watchKind(k)
	found, err := c.p.cache.matching(k, options, c.p.indexes)
	c.p.random.Shuffle(len(found), reflect.Swapper(found)) // An informer keeps no order.
	fill(list, found, ptr.Deref(options.UnsafeDisableDeepCopy, false))
	return err
}

func (c cachedClient) Create(_ context.Context, object client.Object, _ ...client.CreateOption) error {
	if claim, ok := object.(*karpv1.NodeClaim); ok {
		c.p.judge.noteOrder(claim, c.p.waiting)
	}
	return c.p.write(object, func() (client.Object, error) {
		if _, err := c.p.api.current(object, nil); err == nil {
			return nil, apierrors.NewAlreadyExists(resourceOf(object), object.GetName())
		}
		created := clone(object)
		c.p.api.create(byTenon, created)
		return created, nil
	})
}

func (c cachedClient) Update(_ context.Context, object client.Object, _ ...client.UpdateOption) error {
	return c.p.write(object, func() (client.Object, error) {
		stored, err := c.p.contested(object)
		if err != nil {
			return nil, err
		}
		return c.p.api.update(stored, clone(object), false)
	})
}

func (c cachedClient) Patch(_ context.Context, object client.Object, patch client.Patch, _ ...client.PatchOption) error {
	return c.p.patch(object, patch, false)
}

func (p *process) patch(object client.Object, patch client.Patch, status bool) error {
	data, err := patch.Data(object)
	if err != nil {
		return err
	}
	return p.write(object, func() (client.Object, error) {
		stored, err := p.contested(object)
		if err != nil {
			return nil, err
		}
		sent, err := patched(stored, patch.Type(), data)
		if err != nil {
			return nil, err
		}
		return p.api.update(stored, sent, status)
	})
}

func (c cachedClient) Delete(_ context.Context, object client.Object, given ...client.DeleteOption) error {
	options := new(client.DeleteOptions).ApplyOptions(given)
	return c.p.write(object, func() (client.Object, error) {
		stored, err := c.p.api.current(object, options.Preconditions)
		if err == nil {
			c.p.api.remove(byTenon, stored, ptr.Deref(options.GracePeriodSeconds, podGraceSeconds))
		}
		return nil, err
	})
}

func (c cachedClient) Status() client.SubResourceWriter { return c.SubResource("status") }

func (c cachedClient) SubResource(string) client.SubResourceClient { return subresources{parent: c} }

// subresources patches a status, and creates an eviction.
type subresources struct {
	client.SubResourceClient
	parent cachedClient
}

func (s subresources) Patch(_ context.Context, object client.Object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
	return s.parent.p.patch(object, patch, true)
}

func (s subresources) Create(_ context.Context, pod, eviction client.Object, _ ...client.SubResourceCreateOption) error {
	p := s.parent.p
	return p.write(pod, func() (client.Object, error) {
		stored, err := p.api.current(pod, eviction.(*policyv1.Eviction).DeleteOptions.Preconditions)
		if err != nil {
			return nil, err
		}
		if !evictable(p.api.store, stored.(*corev1.Pod)) {
			return nil, apierrors.NewTooManyRequests("the eviction would break a PDB", 0)
		}
		p.api.remove(byTenon, stored, podGraceSeconds)
		return nil, nil
	})
}
