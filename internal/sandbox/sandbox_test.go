package sandbox_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"tenon.sh/tenon/internal/sandbox"
	"tenon.sh/tenon/internal/sandbox/binaries"
	"tenon.sh/tenon/internal/sandbox/sandboxtest"
)

func TestAccess(t *testing.T) {
	s := sandboxtest.Start(t, sandboxtest.Options{APIServerOnly: true})

	_, err := kubernetes.NewForConfigOrDie(rest.AnonymousClientConfig(s.Config())).Discovery().ServerVersion()
	if !apierrors.IsUnauthorized(err) {
		t.Errorf("a request without credentials got %v, want Unauthorized", err)
	}

	config, err := clientcmd.BuildConfigFromFlags("", s.TenonKubeconfig())
	if err != nil {
		t.Fatal(err)
	}
	config.QPS = -1
	reviews := kubernetes.NewForConfigOrDie(config).AuthorizationV1().SelfSubjectAccessReviews()
	type request = authorizationv1.ResourceAttributes
	const leases = "coordination.k8s.io"
	for attributes, want := range map[request]bool{
		{Verb: "create", Group: "karpenter.sh", Resource: "nodeclaims"}:                                                  true,
		{Verb: "create", Resource: "pods", Subresource: "eviction"}:                                                      true,
		{Verb: "create", Resource: "configmaps", Namespace: "tenon-sim"}:                                                 true,
		{Verb: "update", Group: leases, Resource: "leases", Namespace: "kube-system", Name: "karpenter-leader-election"}: true,
		{Verb: "update", Group: leases, Resource: "leases", Namespace: "kube-system", Name: "kube-scheduler"}:            false,
		{Verb: "delete", Group: "karpenter.sh", Resource: "nodepools"}:                                                   false,
		{Verb: "create", Resource: "pods", Namespace: "default"}:                                                         false,
		{Verb: "get", Resource: "secrets", Namespace: "kube-system"}:                                                     false,
		{Verb: "get", Resource: "configmaps", Namespace: "kube-system"}:                                                  false,
	} {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &attributes}}
		review, err := reviews.Create(t.Context(), review, metav1.CreateOptions{})
		if err != nil {
			t.Fatal(err)
		}
		if review.Status.Allowed != want {
			t.Errorf("Tenon may %+v: %v, want %v", attributes, review.Status.Allowed, want)
		}
	}
}

func TestFailedStartLeavesNothing(t *testing.T) {
	for name, test := range map[string]struct {
		etcd      string
		cancelled bool
		want      []string
	}{
		"a component dies": {etcd: "echo disk on fire; exit 3", want: []string{"etcd stopped", "exit status 3", "disk on fire"}},
		"interrupted":      {etcd: "exec sleep 600", cancelled: true, want: []string{context.Canceled.Error()}},
	} {
		t.Run(name, func(t *testing.T) {
			assets, temp := t.TempDir(), t.TempDir()
			for _, program := range []string{binaries.Etcd, binaries.APIServer, binaries.Scheduler, binaries.ControllerManager} {
				if err := os.WriteFile(filepath.Join(assets, program), []byte("#!/bin/sh\n"+test.etcd+"\n"), 0o700); err != nil {
					t.Fatal(err)
				}
			}
			t.Setenv("KUBEBUILDER_ASSETS", assets)
			t.Setenv("TMPDIR", temp)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if test.cancelled {
				cancel()
			}

			s, err := sandbox.Start(ctx, sandbox.Options{})
			if err == nil {
				t.Fatal(errors.Join(errors.New("the sandbox started"), s.Stop()))
			}
			for _, want := range test.want {
				if !strings.Contains(err.Error(), want) {
					t.Errorf("the error lacks %q: %v", want, err)
				}
			}
			if left, _ := os.ReadDir(temp); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}
