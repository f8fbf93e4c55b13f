package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestThePolicyConfinesTenonToAppendingAPassAndReleasingAPod(t *testing.T) {
	c := newCluster(t)
	config, err := clientcmd.BuildConfigFromFlags("", c.sandbox.TenonKubeconfig())
	c.must(err)
	asTenon, err := client.New(config, client.Options{})
	c.must(err)
	pending, bound := newPod("pending", "1"), newPod("bound", "1")
	bound.Spec.NodeName, bound.Labels["pod-template-hash"], bound.Annotations["owner"] = "somewhere", "abc", "me"
	c.create(newNode("somewhere"), bound)
	pending.Spec.NodeSelector = map[string]string{"no": "node"}
	c.create(pending)
	try := func(pod *corev1.Pod, operations ...string) error {
		patch := client.RawPatch(types.JSONPatchType, []byte("["+strings.Join(operations, ",")+"]"))
		return asTenon.Patch(t.Context(), pod.DeepCopy(), patch, client.DryRunAll)
	}

	const pass = `{"op":"add","path":"/spec/tolerations/-","value":{"key":"tenon.sh/reserved","operator":"Equal","value":"a","effect":"NoSchedule"}}`
	c.eventually("the policy to be in force", func() error {
		if err := try(bound, pass); err == nil || !strings.Contains(err.Error(), "a pod that has a node") {
			return fmt.Errorf("patching a bound pod gave %w", err)
		}
		return nil
	})
	if err := try(pending, pass); err != nil {
		t.Errorf("a pass was refused: %v", err)
	}
	const unlabel = `{"op":"remove","path":"/metadata/labels/pod-template-hash"}`
	const note = `{"op":"add","path":"/metadata/annotations/tenon.sh~1surged","value":"web/abc"}`
	if err := try(bound, unlabel, note); err != nil {
		t.Errorf("a release was refused: %v", err)
	}
	for name, operations := range map[string][]string{
		"a release with no note": {unlabel},
		"another hash":           {note, `{"op":"replace","path":"/metadata/labels/pod-template-hash","value":"other"}`},
		"a release and a label":  {unlabel, note, `{"op":"remove","path":"/metadata/labels/app"}`},
		"a release and a note":   {unlabel, note, `{"op":"remove","path":"/metadata/annotations/owner"}`},
		"a release and an image": {unlabel, note, `{"op":"replace","path":"/spec/containers/0/image","value":"other"}`},
		"a release and a pass":   {unlabel, note, pass},
	} {
		if err := try(bound, operations...); err == nil || !strings.Contains(err.Error(), "Tenon may") {
			t.Errorf("%s: got %v, want the policy's refusal", name, err)
		}
	}
	for name, operations := range map[string][]string{
		"another toleration": {`{"op":"add","path":"/spec/tolerations/-","value":{"operator":"Exists"}}`},
		"two passes":         {pass, pass},
		"an image":           {pass, `{"op":"replace","path":"/spec/containers/0/image","value":"other"}`},
		"a deadline":         {pass, `{"op":"add","path":"/spec/activeDeadlineSeconds","value":1}`},
		"a shorter wait":     {pass, `{"op":"replace","path":"/spec/tolerations/0/tolerationSeconds","value":1}`},
		"a label":            {pass, `{"op":"add","path":"/metadata/labels/extra","value":"x"}`},
		"a finalizer":        {pass, `{"op":"add","path":"/metadata/finalizers","value":["example.com/x"]}`},
	} {
		if err := try(pending, operations...); err == nil || !strings.Contains(err.Error(), "Tenon may") {
			t.Errorf("%s: got %v, want the policy's refusal", name, err)
		}
	}
}
