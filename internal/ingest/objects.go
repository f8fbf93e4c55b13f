// Package ingest turns API objects into model values. The controller and the
// command line share it, so that they cannot read a cluster differently.
package ingest

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
)

// Objects is a cluster at rest, as files or one listing describe it.
// Namespaced objects have their namespace filled in.
type Objects struct {
	NodePools []*karpv1.NodePool
	// NodeClasses are of any supported kind.
	NodeClasses []client.Object
	NodeClaims  []*karpv1.NodeClaim
	Nodes       []*corev1.Node
	Namespaces  []*corev1.Namespace
	DaemonSets  []*appsv1.DaemonSet
	PDBs        []*policyv1.PodDisruptionBudget
	Storage     StorageObjects
	// Pods without a node name are pending.
	Pods      []*corev1.Pod
	Workloads []Workload

	// Features say which of the Extras count.
	Features Features
	Extras   Extras
}

// Workload stands for pods that a controller has yet to create.
type Workload struct {
	Namespace string
	Owner     model.Owner
	Template  *corev1.PodTemplateSpec
	// ClaimTemplates are a StatefulSet's.
	ClaimTemplates []corev1.PersistentVolumeClaim
	// PodNames has one name for each pod.
	PodNames []string
}
