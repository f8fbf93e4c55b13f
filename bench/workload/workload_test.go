package workload

import (
	"bytes"
	"path/filepath"
	"reflect"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"tenon.sh/tenon/internal/catalog"
)

func TestGeneratorsKeepToTheirSeedAndSize(t *testing.T) {
	for _, g := range Generators() {
		t.Run(g.Name, func(t *testing.T) {
			text := func(seed uint64) []byte {
				list, pods := g.Generate(seed), 0
				for _, object := range list {
					if deployment, ok := object.(*appsv1.Deployment); ok {
						pods += int(*deployment.Spec.Replicas)
					}
				}
				if pods != g.Pods {
					t.Errorf("seed %d gives %d pods, want %d", seed, pods, g.Pods)
				}
				text, err := list.JSON()
				if err != nil {
					t.Fatal(err)
				}
				return text
			}
			first := text(1)
			if !bytes.Equal(first, text(1)) {
				t.Error("one seed gives two workloads")
			}
			if bytes.Equal(first, text(2)) {
				t.Error("two seeds give one workload")
			}
		})
	}
}

func TestSavedWorkloadHasTheSamePods(t *testing.T) {
	builtin, err := catalog.Load("")
	if err != nil {
		t.Fatal(err)
	}
	g := Generators()[0]
	list, path := g.Generate(1), filepath.Join(t.TempDir(), "saved.json.gz")
	if err := list.Save(path); err != nil {
		t.Fatal(err)
	}
	direct, err := list.Cluster(builtin)
	if err != nil {
		t.Fatal(err)
	}
	saved, err := ReadCluster(path, builtin)
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(direct.Objects, saved.Objects) {
		t.Error("the objects changed on the way through a file")
	}
	owned := map[types.UID]bool{}
	for _, pod := range saved.Objects.Pods {
		if metav1.GetControllerOf(pod) != nil {
			owned[pod.UID] = true
		}
	}
	if len(owned) != g.Pods {
		t.Errorf("%d pods have an owner and their own UID, want %d", len(owned), g.Pods)
	}
}
