package main

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/api"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// watch tells the ledger of every change to a pod or a claim, until stop is called.
func watch(ctx context.Context, config *rest.Config, book *ledger) (stop func(), err error) {
	informers, err := cache.New(config, cache.Options{Scheme: api.NewScheme(), DefaultTransform: cache.TransformStripManagedFields()})
	if err != nil {
		return nil, err
	}
	err = errors.Join(follow(ctx, informers, &corev1.Pod{}, book.seePod), follow(ctx, informers, &karpv1.NodeClaim{}, book.seeClaim))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() { ended <- informers.Start(ctx) }()
	if !informers.WaitForCacheSync(ctx) {
		cancel()
		return nil, errors.Join(errors.New("the watches did not start"), <-ended)
	}
	return func() { cancel(); <-ended }, nil
}

func follow[T client.Object](ctx context.Context, informers cache.Cache, kind T, see func(object T, gone bool)) error {
	informer, err := informers.GetInformer(ctx, kind)
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { see(object.(T), false) },
		UpdateFunc: func(_, object any) { see(object.(T), false) },
		DeleteFunc: func(object any) {
			if missed, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
				object = missed.Obj
			}
			see(object.(T), true)
		},
	})
	return err
}
