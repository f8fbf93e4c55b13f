// Package leader decides when this process may act: while it holds its lease,
// and no lease of the same name is live in another namespace.
package leader

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/wait"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/retry"
)

// The first three are Kubernetes' usual timings.
const (
	leaseDuration  = 15 * time.Second
	renewDeadline  = 10 * time.Second
	retryPeriod    = 2 * time.Second
	lookInterval   = time.Second
	requestTimeout = 5 * time.Second
)

var (
	errStarting  = errors.New("starting")
	errLeaseLost = errors.New("the lease could not be renewed")
)

// Work acts until its context ends, and returns once it has stopped. It calls ready when it is under way.
type Work func(ctx context.Context, ready func()) error

// Candidate is one process's bid to act.
type Candidate struct {
	Leases          coordinationclient.LeasesGetter
	Name, Namespace string
	// Unelected acts without holding the lease. Other namespaces' leases still count.
	Unelected bool
	Log       *slog.Logger

	identity string
	rivals   rivals
	unready  atomic.Pointer[error]
}

// Ready returns nil while the process is at work, or stands by for a leader in its own namespace.
func (c *Candidate) Ready() error {
	if err := c.unready.Load(); err != nil {
		return *err
	}
	return errStarting
}

func (c *Candidate) report(unready error) { c.unready.Store(&unready) }

// Run calls work for each term in which the process may act, until ctx ends or work fails.
func (c *Candidate) Run(ctx context.Context, work Work) error {
	host, err := os.Hostname()
	if err != nil {
		return fmt.Errorf("naming this process for the lease: %w", err)
	}
	c.identity, c.rivals = host+"_"+string(uuid.NewUUID()), rivals{}
	for c.awaitClearField(ctx) {
		if err := c.term(ctx, work); err != nil {
			return err
		}
	}
	return nil
}

// awaitClearField returns true once no rival is live, and false if ctx ends first. Not knowing counts as a rival.
func (c *Candidate) awaitClearField(ctx context.Context) bool {
	for told := ""; ctx.Err() == nil; pause(ctx) {
		err := c.look(ctx)
		if err == nil {
			if told != "" {
				c.Log.Info("no lease is live in another namespace; carrying on")
			}
			c.report(errStarting)
			return true
		}
		c.report(err)
		if err.Error() != told && ctx.Err() == nil {
			told = err.Error()
			c.Log.Error("refusing to act", "cause", told)
		}
	}
	return false
}

// pause is uneven, so that two processes that stood back for each other do not return together.
func pause(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(wait.Jitter(lookInterval, 1)):
	}
}

// look returns a *rivalError if a lease is live in another namespace.
func (c *Candidate) look(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	list, err := c.Leases.Leases(metav1.NamespaceAll).List(ctx, metav1.ListOptions{
		FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, c.Name).String(),
	})
	if err != nil {
		return fmt.Errorf("looking for the lease %s in other namespaces, which deploy/rbac.yaml allows for the default name: %w", c.Name, err)
	}
	others := slices.DeleteFunc(list.Items, func(lease coordinationv1.Lease) bool { return lease.Namespace == c.Namespace })
	return c.rivals.judge(others, time.Now())
}

// term wins the lease and works until ctx ends, the lease is lost or a rival appears.
func (c *Candidate) term(ctx context.Context, work Work) error {
	term, end := context.WithCancelCause(ctx)
	defer end(nil)
	if !c.Unelected {
		resign, err := c.campaign(term, end)
		if err != nil {
			return err
		}
		defer resign() // only once the work has stopped
		// A standby may have waited for long, and a rival may have started at the same moment.
		if err := c.look(term); err != nil {
			c.report(err)
			return nil
		}
	}

	var lookout sync.WaitGroup
	lookout.Go(func() {
		for pause(term); term.Err() == nil; pause(term) {
			if rival, ok := errors.AsType[*rivalError](c.look(term)); ok {
				end(rival)
			}
		}
		c.report(context.Cause(term))
	})
	c.report(errStarting)
	err := work(term, func() { c.report(nil) })
	cause := context.Cause(term)
	end(nil)
	lookout.Wait()
	switch {
	case cause == nil:
		return err
	case ctx.Err() != nil:
		return nil
	case errors.Is(err, context.DeadlineExceeded): // Some of the work may still be running, and only an exit ends it.
		return fmt.Errorf("%w, and the controllers did not stop: %w", cause, err)
	}
	c.Log.Warn("stopped acting", "cause", cause.Error())
	return nil
}

// campaign returns once the lease is won or the term has ended. The lease is renewed until resign is called.
func (c *Candidate) campaign(term context.Context, end context.CancelCauseFunc) (resign func(), err error) {
	lock := &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: c.Name}, Client: c.Leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: c.identity},
	}
	won, standby := make(chan struct{}), make(chan string, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: lock, Name: c.Name, LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { close(won) },
			OnStoppedLeading: func() { end(errLeaseLost) },
			OnNewLeader: func(holder string) {
				select {
				case standby <- holder:
				default:
				}
			},
		},
	})
	if err != nil {
		return nil, fmt.Errorf("setting up leader election: %w", err)
	}
	renewing, stop := context.WithCancel(context.WithoutCancel(term))
	var running sync.WaitGroup
	running.Go(func() { elector.Run(renewing) })
	resign = func() {
		stop()
		running.Wait()
		if elector.IsLeader() {
			c.release(context.WithoutCancel(term), lock)
		}
	}
	for {
		select {
		case <-won:
			return resign, nil
		case <-term.Done():
			return resign, nil
		case holder := <-standby:
			if holder != "" && holder != c.identity {
				c.Log.Info("standing by", "leader", holder)
				c.report(nil)
			}
		}
	}
}

// release is done here because client-go's own would also give the lease up after a failed renewal, while the work still runs.
func (c *Candidate) release(ctx context.Context, lock resourcelock.Interface) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		record, _, err := lock.Get(ctx)
		if err != nil || record.HolderIdentity != c.identity {
			return err
		}
		record.HolderIdentity, record.LeaseDurationSeconds = "", 1
		return lock.Update(ctx, *record)
	})
	if err != nil {
		c.Log.Warn("could not release the lease, which will expire by itself", "error", err)
	}
}
