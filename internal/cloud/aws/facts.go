package aws

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
	"tenon.sh/tenon/internal/cloud/aws/resolve"
)

// These keep a lookup that fails from holding up every planning pass.
const factsTimeout, factsRetry = 10 * time.Second, 10 * time.Second

var errUnanswered = errors.New("EC2 did not answer")

// facts are what is known of a class that its status has no field for.
type facts struct {
	generation int64
	group      resolve.Group
	// places is how many of this cluster's nodes each reservation can hold, those in it included.
	places map[string]int64
}

// classFacts is safe for concurrent use.
type classFacts struct {
	mu    sync.Mutex
	known map[types.UID]facts
}

func (c *classFacts) get(class *awsv1.EC2NodeClass) (facts, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f, ok := c.known[class.UID]
	return f, ok && f.generation >= class.Generation
}

func (c *classFacts) set(class *awsv1.EC2NodeClass, f facts) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == nil {
		c.known = map[types.UID]facts{}
	}
	f.generation = class.Generation
	c.known[class.UID] = f
}

func (c *classFacts) forget(class *awsv1.EC2NodeClass) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.known, class.UID)
}

func (f facts) equal(other facts) bool {
	return f.group == other.group && maps.Equal(f.places, other.places)
}

// factsOf looks them up if the class has not been reconciled since the start, lest a plan pass over its reservations.
func (p *Provider) factsOf(ctx context.Context, class *awsv1.EC2NodeClass) (facts, error) {
	if known, ok := p.facts.get(class); ok {
		return known, nil
	}
	key := step{"facts", class.UID, class.Generation, ""}
	if failure, ok := p.fresh.Get(key); ok {
		return facts{}, failure.(error)
	}
	ctx, cancel := context.WithTimeout(ctx, factsTimeout)
	defer cancel()
	group, groupErr := resolve.PlacementGroup(ctx, p.AWS.EC2, class.Spec.PlacementGroupSelector)
	_, places, err := p.findReservations(ctx, class)
	if err := errors.Join(groupErr, err); err != nil {
		if !awsapi.IsRefusal(err) {
			err = fmt.Errorf("%w: %w", errUnanswered, err)
		}
		p.fresh.Set(key, err, factsRetry)
		return facts{}, err
	}
	found := facts{group: group, places: places}
	p.facts.set(class, found)
	return found, nil
}
