package api_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/manifest"
	"tenon.sh/tenon/internal/sandbox/sandboxtest"
)

// kindCases is one entry of testdata/admission.yaml, which explains the fields.
type kindCases struct {
	Object   json.RawMessage
	Defaults json.RawMessage
	Cases    []admissionCase
}

type admissionCase struct {
	At      string
	Set     any
	Update  bool
	Refused string
}

func (c admissionCase) patch(t *testing.T) []byte {
	t.Helper()
	value := c.Set
	for _, name := range slices.Backward(strings.Split(c.At, ".")) {
		value = map[string]any{name: value}
	}
	patch, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return patch
}

func (c admissionCase) check(t *testing.T, err error) {
	t.Helper()
	switch {
	case c.Refused == "" && err != nil:
		t.Errorf("%s: refused: %v", c.patch(t), err)
	case c.Refused != "" && (err == nil || !strings.Contains(err.Error(), c.Refused)):
		t.Errorf("%s: got %v, want a refusal with %q", c.patch(t), err, c.Refused)
	}
}

func readCases(t *testing.T) []kindCases {
	t.Helper()
	data, err := os.ReadFile("testdata/admission.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var kinds []kindCases
	if err := yaml.UnmarshalStrict(data, &kinds); err != nil {
		t.Fatal(err)
	}
	return kinds
}

// patched returns the kind's object, named "example", after a merge patch.
func (k kindCases) patched(t *testing.T, patch []byte) *unstructured.Unstructured {
	t.Helper()
	if patch == nil {
		patch = []byte("{}")
	}
	data, err := jsonpatch.MergePatch(k.Object, patch)
	if err != nil {
		t.Fatal(err)
	}
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(data); err != nil {
		t.Fatal(err)
	}
	object.SetName("example")
	return object
}

func (k kindCases) checkDefaults(t *testing.T, got map[string]any) {
	t.Helper()
	want := k.patched(t, k.Defaults)
	for _, part := range []string{"spec", "status"} {
		if diff := cmp.Diff(want.Object[part], got[part]); diff != "" {
			t.Errorf("%s: %s with defaults (-want +got):\n%s", want.GetKind(), part, diff)
		}
	}
}

func TestAPIServerAdmission(t *testing.T) {
	cluster := sandboxtest.Start(t, sandboxtest.Options{APIServerOnly: true}).Client()
	for _, kind := range readCases(t) {
		stored := kind.patched(t, nil)
		t.Run(stored.GetKind(), func(t *testing.T) {
			if err := cluster.Create(t.Context(), stored); err != nil {
				t.Fatal(err)
			}
			kind.checkDefaults(t, stored.Object)
			for i, c := range kind.Cases {
				if c.Update {
					patch := client.RawPatch(types.MergePatchType, c.patch(t))
					c.check(t, cluster.Patch(t.Context(), stored.DeepCopy(), patch, client.DryRunAll))
					continue
				}
				object := kind.patched(t, c.patch(t))
				object.SetName(fmt.Sprint("case-", i))
				c.check(t, cluster.Create(t.Context(), object, client.DryRunAll, client.FieldValidation("Strict")))
			}
		})
	}
	t.Run("scale", func(t *testing.T) { testScale(t, cluster) })
}

func testScale(t *testing.T, cluster client.Client) {
	pool := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: "static"}}
	pool.Spec.Replicas = ptr.To[int64](1)
	pool.Spec.Template.Spec.NodeClassRef = karpv1.NodeClassReference{Group: "g", Kind: "K", Name: "n"}
	pool.Spec.Template.Spec.Requirements = []karpv1.Requirement{}
	if err := cluster.Create(t.Context(), pool); err != nil {
		t.Fatal(err)
	}
	scale := &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{Name: pool.Name}, Spec: autoscalingv1.ScaleSpec{Replicas: 4}}
	if err := cluster.SubResource("scale").Update(t.Context(), pool, client.WithSubResourceBody(scale)); err != nil {
		t.Fatal(err)
	}
	if err := cluster.Get(t.Context(), client.ObjectKeyFromObject(pool), pool); err != nil {
		t.Fatal(err)
	}
	if got := *pool.Spec.Replicas; got != 4 {
		t.Errorf("replicas = %d after scaling to 4", got)
	}
}

// TestFilesAreAdmittedAlike holds the reader of files to the API server's verdicts.
func TestFilesAreAdmittedAlike(t *testing.T) {
	read := func(object *unstructured.Unstructured) (*manifest.Input, error) {
		data, err := object.MarshalJSON()
		if err != nil {
			t.Fatal(err)
		}
		return manifest.Read([]string{"-"}, bytes.NewReader(data), manifest.DefaultLimits())
	}
	for _, kind := range readCases(t) {
		input, err := read(kind.patched(t, nil))
		if err != nil {
			t.Fatal(err)
		}
		defaulted, err := runtime.DefaultUnstructuredConverter.ToUnstructured(input.Documents[0].Object)
		if err != nil {
			t.Fatal(err)
		}
		kind.checkDefaults(t, defaulted)
		for _, c := range kind.Cases {
			if !c.Update {
				_, err := read(kind.patched(t, c.patch(t)))
				c.check(t, err)
			}
		}
	}
}
