package sandbox

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/api/crds"
	"tenon.sh/tenon/deploy"
	"tenon.sh/tenon/internal/sandbox/binaries"
)

func (s *Sandbox) startEtcd(ctx context.Context) error {
	if _, err := s.run(binaries.Etcd, etcdArgs()); err != nil {
		return err
	}
	// The API server backs off for a second if it comes first.
	return s.await(ctx, binaries.Etcd, func(context.Context) error {
		_, err := os.Stat(s.path(strings.TrimPrefix(etcdClientURL, "unix://")))
		return err
	})
}

func (s *Sandbox) startAPIServer(ctx context.Context) (err error) {
	if s.apiServer, err = s.run(binaries.APIServer, s.apiServerArgs()); err != nil {
		return err
	}
	return s.await(ctx, binaries.APIServer, func(ctx context.Context) error {
		if err := s.clientset.CoreV1().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error(); err != nil {
			return err
		}
		// Readiness does not wait for the built-in namespaces.
		for _, name := range []string{metav1.NamespaceDefault, metav1.NamespaceSystem, corev1.NamespaceNodeLease} {
			if _, err := s.clientset.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{}); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Sandbox) startControllerManager(ctx context.Context) error {
	if _, err := s.run(binaries.ControllerManager, controllerManagerArgs()); err != nil {
		return err
	}
	// No pod is admitted until the controller manager has made this account.
	return s.await(ctx, binaries.ControllerManager, func(ctx context.Context) error {
		return s.client.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "default"}, &corev1.ServiceAccount{})
	})
}

// install returns once Tenon's kinds are served and its kubeconfig is written.
func (s *Sandbox) install(ctx context.Context) error {
	definitions, err := crds.All()
	if err != nil {
		return err
	}
	for _, crd := range definitions {
		if err := s.client.Create(ctx, crd); err != nil {
			return fmt.Errorf("installing the CRD %s: %w", crd.Name, err)
		}
	}
	cloudRBAC := deploy.SimRBAC()
	if s.options.AWS != nil {
		cloudRBAC = deploy.AWSRBAC()
	}
	for _, manifests := range []string{deploy.RBAC(), cloudRBAC, deploy.DevicePluginRBAC(), deploy.Reservations()} {
		if err := s.Apply(ctx, manifests); err != nil {
			return err
		}
	}
	for _, crd := range definitions {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(schema.GroupVersionKind{
			Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Kind: crd.Spec.Names.ListKind,
		})
		if err := s.await(ctx, crd.Name, func(ctx context.Context) error { return s.client.List(ctx, list) }); err != nil {
			return err
		}
	}
	return s.writeTenonKubeconfig(ctx)
}

// await polls until check passes. It gives up if ctx ends, a component dies or startTimeout passes.
func (s *Sandbox) await(ctx context.Context, what string, check func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := check(bounded)
		if err == nil {
			return nil
		}
		select {
		case <-s.life.Done():
			return context.Cause(s.life)
		case <-bounded.Done():
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return fmt.Errorf("%s is not ready after %s: %w", what, startTimeout, err)
		case <-time.After(pollInterval):
		}
	}
}
