package state

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
)

// storageTable holds the objects behind volumes, and converts them again only after a change.
type storageTable struct {
	claims    objects[*corev1.PersistentVolumeClaim]
	volumes   objects[*corev1.PersistentVolume]
	classes   objects[*storagev1.StorageClass]
	csiNodes  objects[*storagev1.CSINode]
	converted *model.Storage
}

func newStorageTable() storageTable {
	return storageTable{
		claims: objects[*corev1.PersistentVolumeClaim]{}, volumes: objects[*corev1.PersistentVolume]{},
		classes: objects[*storagev1.StorageClass]{}, csiNodes: objects[*storagev1.CSINode]{},
	}
}

func (t *storageTable) put(object client.Object, gone bool) {
	switch o := object.(type) {
	case *corev1.PersistentVolumeClaim:
		t.claims.put(o, gone)
	case *corev1.PersistentVolume:
		t.volumes.put(o, gone)
	case *storagev1.StorageClass:
		t.classes.put(o, gone)
	case *storagev1.CSINode:
		t.csiNodes.put(o, gone)
	}
	t.converted = nil
}

func (t *storageTable) current() model.Storage {
	if t.converted == nil {
		t.converted = new(ingest.Storage(ingest.StorageObjects{
			Claims: slices.Collect(maps.Values(t.claims)), Volumes: slices.Collect(maps.Values(t.volumes)),
			Classes: slices.Collect(maps.Values(t.classes)), CSINodes: slices.Collect(maps.Values(t.csiNodes)),
		}, true))
	}
	return *t.converted
}
