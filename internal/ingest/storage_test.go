package ingest

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestAClaimWithNoClassGetsTheNewestDefault(t *testing.T) {
	class := func(name string, created int64) *storagev1.StorageClass {
		return &storagev1.StorageClass{Provisioner: name, ObjectMeta: metav1.ObjectMeta{
			Name: name, CreationTimestamp: metav1.Unix(created, 0), Annotations: map[string]string{annotationDefaultClass: "true"},
		}}
	}
	storage := Storage(StorageObjects{
		Claims:  []*corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}}},
		Classes: []*storagev1.StorageClass{class("a-old", 1), class("c-new", 2), class("b-new", 2)},
	}, false)
	if got := storage.Claims[types.NamespacedName{Name: "data"}].Driver; got != "b-new" {
		t.Errorf("the claim has the driver %q, want b-new", got)
	}
}
