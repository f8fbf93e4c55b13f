package ingest

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	volumehelper "k8s.io/component-helpers/storage/volume"
	csitranslation "k8s.io/csi-translation-lib"
	"k8s.io/utils/ptr"

	"tenon.sh/tenon/internal/model"
)

// StorageObjects are those that decide where a volume can be mounted.
type StorageObjects struct {
	Claims   []*corev1.PersistentVolumeClaim
	Volumes  []*corev1.PersistentVolume
	Classes  []*storagev1.StorageClass
	CSINodes []*storagev1.CSINode
}

const annotationDefaultClass = "storageclass.kubernetes.io/is-default-class"

type storageIndex struct {
	live         bool
	volumes      map[string]*corev1.PersistentVolume
	classes      map[string]*storagev1.StorageClass
	defaultClass *storagev1.StorageClass
	translator   csitranslation.CSITranslator
}

// Storage converts the objects. Unless they are all that a live cluster has,
// what is missing or unbound is taken to be on its way, and holds no pod up.
func Storage(objects StorageObjects, live bool) model.Storage {
	index := storageIndex{
		live: live, volumes: map[string]*corev1.PersistentVolume{}, classes: map[string]*storagev1.StorageClass{}, translator: csitranslation.New(),
	}
	for _, volume := range objects.Volumes {
		index.volumes[volume.Name] = volume
	}
	for _, class := range objects.Classes {
		index.classes[class.Name] = class
		if class.Annotations[annotationDefaultClass] == "true" && (index.defaultClass == nil || outranks(class, index.defaultClass)) {
			index.defaultClass = class
		}
	}
	storage := model.Storage{Complete: live, Claims: map[types.NamespacedName]model.Volume{}, Limits: map[string]model.Attachments{}}
	for _, claim := range objects.Claims {
		storage.Claims[types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}] = index.volumeOf(claim)
	}
	for _, node := range objects.CSINodes {
		for _, driver := range node.Spec.Drivers {
			if driver.Allocatable != nil && driver.Allocatable.Count != nil {
				if storage.Limits[node.Name] == nil {
					storage.Limits[node.Name] = model.Attachments{}
				}
				storage.Limits[node.Name][driver.Name] = int64(*driver.Allocatable.Count)
			}
		}
	}
	return storage
}

// outranks decides between two default classes as the API server does: the newer wins, then the first by name.
func outranks(a, b *storagev1.StorageClass) bool {
	return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name)) < 0
}

func (s storageIndex) volumeOf(claim *corev1.PersistentVolumeClaim) model.Volume {
	convert := s.unbound
	if claim.Spec.VolumeName != "" {
		convert = s.bound
	}
	volume := convert(claim)
	if !s.live {
		volume.Problem, volume.OneUser = "", ""
	}
	if slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod) {
		volume.OneUser = "is ReadWriteOncePod, and is another pod's"
	}
	if claim.DeletionTimestamp != nil {
		volume.Problem = "is being deleted"
	} else if claim.Status.Phase == corev1.ClaimLost {
		volume.Problem = "has lost its volume"
	}
	return volume
}

func (s storageIndex) bound(claim *corev1.PersistentVolumeClaim) (volume model.Volume) {
	persistent := s.volumes[claim.Spec.VolumeName]
	if persistent == nil {
		return model.Volume{Problem: "names the missing PersistentVolume " + claim.Spec.VolumeName}
	}
	if _, complete := claim.Annotations[volumehelper.AnnBindCompleted]; !complete {
		volume.Problem = "is not bound yet"
	} else if persistent.DeletionTimestamp != nil {
		volume.Problem = "names a PersistentVolume that is being deleted"
	}
	if csi := persistent.Spec.CSI; csi != nil {
		volume.Driver = csi.Driver
	} else if plugin, err := s.translator.GetInTreePluginNameFromSpec(persistent, nil); err == nil {
		volume.Driver = s.driverFor(plugin)
	}
	if affinity := persistent.Spec.NodeAffinity; affinity != nil {
		volume.Terms = nodeTerms(affinity.Required)
	}
	// Older volumes have only labels, which join several zones with two underscores.
	for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaZone, corev1.LabelFailureDomainBetaRegion} {
		if values, ok := persistent.Labels[key]; ok {
			volume.Terms = volume.Terms.And(model.NodeTerms{{model.In(model.CanonicalLabel(key), strings.Split(values, "__")...)}})
		}
	}
	return volume
}

func (s storageIndex) unbound(claim *corev1.PersistentVolumeClaim) (volume model.Volume) {
	name := volumehelper.GetPersistentVolumeClaimClass(claim)
	class := s.classes[name]
	if !s.live && claim.Spec.StorageClassName == nil && name == "" {
		class = s.defaultClass
	}
	if class == nil {
		return model.Volume{Problem: "is unbound, and has no StorageClass that exists"}
	}
	if ptr.Deref(class.VolumeBindingMode, storagev1.VolumeBindingImmediate) == storagev1.VolumeBindingImmediate {
		volume.Problem = "is not bound yet"
	} else if class.Provisioner == volumehelper.NotSupportedProvisioner {
		volume.Problem = "waits for a volume that is made by hand, which a new node would not have"
	}
	volume.Driver = s.driverFor(class.Provisioner)
	for _, topology := range class.AllowedTopologies {
		var term model.Requirements
		for _, e := range topology.MatchLabelExpressions {
			term = append(term, model.In(model.CanonicalLabel(e.Key), e.Values...))
		}
		volume.Terms = append(volume.Terms, term)
	}
	if node, chosen := claim.Annotations[volumehelper.AnnSelectedNode]; chosen {
		volume.Terms = model.NodeTerms{{model.In(model.NodeNameField, node)}}
	} else if !slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteMany) {
		volume.OneUser = "will be bound wherever another pod runs first"
	}
	return volume
}

func (s storageIndex) driverFor(plugin string) string {
	if driver, err := s.translator.GetCSINameFromInTreeName(plugin); err == nil {
		return driver
	}
	return plugin
}

// claimsToCome returns the claims that Kubernetes would make for a pod: ephemeral ones, and a StatefulSet's.
func claimsToCome(namespace, pod string, volumes []corev1.Volume, templates []corev1.PersistentVolumeClaim) []*corev1.PersistentVolumeClaim {
	var claims []*corev1.PersistentVolumeClaim
	add := func(name string, spec corev1.PersistentVolumeClaimSpec) {
		claims = append(claims, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: spec})
	}
	for _, template := range templates {
		add(template.Name+"-"+pod, template.Spec)
	}
	for i := range volumes {
		if e := volumes[i].Ephemeral; e != nil && e.VolumeClaimTemplate != nil {
			add(pod+"-"+volumes[i].Name, e.VolumeClaimTemplate.Spec)
		}
	}
	return claims
}
