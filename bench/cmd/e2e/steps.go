package main

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// driftAnnotation changes a pool's hash, and marks the claims that are made afterwards.
const driftAnnotation = "bench.tenon.sh/revision"

func (s *scenario) applyApps(ctx context.Context, c client.Client) error {
	for _, object := range s.apps {
		if err := create(ctx, c, object); err != nil {
			return err
		}
	}
	return nil
}

func (s *scenario) scaleDown(ctx context.Context, c client.Client) error {
	for _, deployment := range s.shrunk {
		if err := patch(ctx, c, deployment, fmt.Sprintf(`{"spec":{"replicas":%d}}`, *deployment.Spec.Replicas)); err != nil {
			return err
		}
	}
	return nil
}

func (s *scenario) driftPools(ctx context.Context, c client.Client) error {
	return s.revise(ctx, c, "2")
}

func (s *scenario) revise(ctx context.Context, c client.Client, revision string) error {
	for _, pool := range s.pools {
		if err := patch(ctx, c, pool, fmt.Sprintf(`{"spec":{"template":{"metadata":{"annotations":{%q:%q}}}}}`, driftAnnotation, revision)); err != nil {
			return err
		}
	}
	return nil
}

func create(ctx context.Context, c client.Client, object client.Object) error {
	if err := c.Create(ctx, addressed(c, object)); err != nil {
		return fmt.Errorf("creating %s: %w", object.GetName(), err)
	}
	return nil
}

func patch(ctx context.Context, c client.Client, object client.Object, change string) error {
	if err := c.Patch(ctx, addressed(c, object), client.RawPatch(types.MergePatchType, []byte(change))); err != nil {
		return fmt.Errorf("changing %s: %w", object.GetName(), err)
	}
	return nil
}

// addressed returns a copy, since the client writes its answer into the object, with the namespace that kubectl would give it.
func addressed(c client.Client, object client.Object) client.Object {
	object = object.DeepCopyObject().(client.Object)
	// An unknown kind fails the request that follows.
	if namespaced, _ := c.IsObjectNamespaced(object); namespaced && object.GetNamespace() == "" {
		object.SetNamespace(metav1.NamespaceDefault)
	}
	return object
}
