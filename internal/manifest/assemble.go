package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
)

// identity tells apart the objects that are read, no two of whose kinds share a name.
type identity struct{ kind, namespace, name string }

func (d *Document) identity() identity { return identity{d.Kind, d.Namespace, d.Name} }

// addOnce adds the documents, each object once. A later file replaces an earlier
// one's object, as when they are applied in turn; within a file that is a slip.
func (in *Input) addOnce(documents []*Document) error {
	nameGenerated(documents)
	places := make(map[identity]int, len(documents))
	var remarks tally
	for _, d := range documents {
		place, repeated := places[d.identity()]
		if d.Object == nil {
			in.Documents = append(in.Documents, d)
			continue
		}
		if !repeated {
			places[d.identity()] = len(in.Documents)
			in.Documents = append(in.Documents, d)
			continue
		}
		switch earlier := in.Documents[place]; {
		case equality.Semantic.DeepEqual(earlier.Object, d.Object):
			remarks.add(d, finding{text: "also in " + earlier.Source.File + "; counted once"})
		case earlier.Source.File == d.Source.File:
			return d.errorAt(finding{"metadata.name", fmt.Sprintf("the %s on line %d has the same name; rename or remove one", d.Kind, earlier.Source.Line)})
		default:
			if !d.restates(earlier) {
				remarks.add(d, replacement(earlier))
			}
			d.live = earlier.live
			if d.live == nil && earlier.isStored() {
				d.live = earlier
			}
			in.Documents[place] = d
		}
	}
	in.Notes = append(in.Notes, remarks.notes()...)
	return nil
}

// replacement words the remark on an object that replaces an earlier one. Equal remarks fold into one note,
// and a live object has no line to set its remark apart, so its kind does.
func replacement(earlier *Document) finding {
	if earlier.Source.Line == 0 {
		return finding{text: "replaces the cluster's " + earlier.Kind}
	}
	return finding{text: "replaces the one at " + earlier.Source.Place()}
}

// nameGenerated numbers the objects that have only a generateName.
func nameGenerated(documents []*Document) {
	taken := make(map[identity]bool, len(documents))
	for _, d := range documents {
		taken[d.identity()] = d.Name != ""
	}
	next := map[string]int{}
	for _, d := range documents {
		if d.Object == nil || d.Name != "" {
			continue
		}
		prefix := d.Object.GetGenerateName()
		for d.Name == "" || taken[d.identity()] {
			d.Name = prefix + strconv.Itoa(next[prefix])
			next[prefix]++
		}
		taken[d.identity()] = true
		d.Object.SetName(d.Name)
	}
}

// sortByKind fills in Objects, all but the workloads, and notes what is left over.
func (in *Input) sortByKind() {
	objects := &in.Objects
	passedOver := map[string]int{}
	for _, d := range in.Documents {
		switch o := d.Object.(type) {
		case *karpv1.NodePool:
			objects.NodePools = append(objects.NodePools, o)
		case *awsv1.EC2NodeClass, *kwokv1alpha1.KWOKNodeClass:
			objects.NodeClasses = append(objects.NodeClasses, o)
		case *karpv1.NodeClaim:
			objects.NodeClaims = append(objects.NodeClaims, o)
		case *corev1.Node:
			objects.Nodes = append(objects.Nodes, o)
		case *corev1.Namespace:
			objects.Namespaces = append(objects.Namespaces, o)
		case *appsv1.DaemonSet:
			objects.DaemonSets = append(objects.DaemonSets, o)
		case *policyv1.PodDisruptionBudget:
			objects.PDBs = append(objects.PDBs, o)
		case *corev1.PersistentVolumeClaim:
			objects.Storage.Claims = append(objects.Storage.Claims, o)
		case *corev1.PersistentVolume:
			objects.Storage.Volumes = append(objects.Storage.Volumes, o)
		case *storagev1.StorageClass:
			objects.Storage.Classes = append(objects.Storage.Classes, o)
		case *storagev1.CSINode:
			objects.Storage.CSINodes = append(objects.Storage.CSINodes, o)
		case *corev1.Pod:
			objects.Pods = append(objects.Pods, o)
		case nil:
			if !d.Captured {
				passedOver[fmt.Sprintf("%s (%s)", d.Kind, d.APIVersion)]++
			}
		default:
			objects.Extras.Put(o, false)
		}
	}
	var counts []string
	for _, kind := range slices.Sorted(maps.Keys(passedOver)) {
		counts = append(counts, fmt.Sprintf("%d %s", passedOver[kind], kind))
	}
	if len(counts) > 0 {
		in.Notes = append(in.Notes, "passed over "+strings.Join(counts, ", "))
	}
}
