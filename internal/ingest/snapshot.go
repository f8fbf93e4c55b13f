package ingest

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/dra"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/overlay"
)

// Catalog returns what a node class can launch.
type Catalog func(karpv1.NodeClassReference) ([]*model.InstanceType, error)

// Snapshot converts a cluster at rest. No scheduler has judged its pods and no
// controller its pools, so every pod without a node is pending and a pool's
// conditions are not read.
func Snapshot(objects Objects, catalog Catalog) (*model.Snapshot, error) {
	snapshot := &model.Snapshot{Spreads: DefaultSpreads(objects.Features.DefaultSpreads, objects.Extras)}
	overlays, err := objects.addPools(snapshot, catalog)
	if err != nil {
		return nil, err
	}
	bound := objects.addPods(snapshot)
	for _, machine := range Pair(objects.Nodes, objects.NodeClaims) {
		if machine.Node != nil {
			machine.Pods = bound[machine.Node.Name]
		}
		if claim := machine.Claim; claim != nil && claim.Status.ProviderID == "" {
			if machine.Types, err = catalog(claim.Spec.NodeClassRef); err != nil {
				return nil, fmt.Errorf("NodeClaim %s: %w", claim.Name, err)
			}
			machine.Types = overlays.Apply(machine.Types, claim.Labels)
		}
		snapshot.Nodes = append(snapshot.Nodes, Node(machine))
	}
	snapshot.Pending = append(snapshot.Pending, Displaced(snapshot.Nodes, objects.PDBs)...)
	snapshot.Moving = Moving(snapshot.Nodes)
	if objects.Features.Buffers {
		_, snapshot.Buffered = Buffers(objects.Extras)
	}
	if objects.Features.Devices {
		snapshot.Devices = Devices(objects.Extras, objects.Nodes, &dra.Meter{})
	}
	snapshot.Namespaces = namespacesOf(objects.Namespaces, snapshot)
	return snapshot, nil
}

func (objects *Objects) addPools(snapshot *model.Snapshot, catalog Catalog) (overlays overlay.Set, err error) {
	for _, pool := range objects.NodePools {
		if !objects.Features.Launches(pool) {
			continue
		}
		types, err := catalog(pool.Spec.Template.Spec.NodeClassRef)
		if err != nil {
			return nil, fmt.Errorf("NodePool %s: %w", pool.Name, err)
		}
		AddPool(snapshot, pool, Pool(pool, types))
	}
	if objects.Features.Overlays {
		overlays, _ = ApplyOverlays(objects.Extras, slices.Concat(snapshot.Pools, snapshot.Static))
	}
	return overlays, nil
}

// addPods adds the pending pods, the DaemonSets and the volumes. It returns the other pods by their node's name.
func (objects *Objects) addPods(snapshot *model.Snapshot) (bound map[string][]*model.Pod) {
	bound = map[string][]*model.Pod{}
	var daemons DaemonRequests
	var claims []*corev1.PersistentVolumeClaim
	alike := replicas{}
	for _, pod := range objects.Pods {
		converted := alike.convert(pod)
		claims = append(claims, claimsToCome(pod.Namespace, pod.Name, pod.Spec.Volumes, nil)...)
		daemons.Observe(converted, pod.CreationTimestamp.Time)
		if needsNode(pod) {
			snapshot.Pending = append(snapshot.Pending, converted)
		} else if pod.Spec.NodeName != "" && !Finished(pod) {
			bound[pod.Spec.NodeName] = append(bound[pod.Spec.NodeName], converted)
		}
	}
	for _, workload := range objects.Workloads {
		pods, own := workloadPods(workload)
		claims = append(claims, own...)
		for i := range pods {
			snapshot.Pending = append(snapshot.Pending, &pods[i])
		}
	}
	// A claim that exists takes the place of one that would be made.
	objects.Storage.Claims = append(claims, objects.Storage.Claims...)
	snapshot.Storage = Storage(objects.Storage, false)
	for _, set := range objects.DaemonSets {
		snapshot.DaemonSets = append(snapshot.DaemonSets, DaemonSet(set, daemons.Of(set)))
	}
	return bound
}

// Pair joins Nodes and NodeClaims by provider ID. Each appears in one machine.
func Pair(nodes []*corev1.Node, claims []*karpv1.NodeClaim) []Machine {
	machines := make([]Machine, len(claims), len(claims)+len(nodes))
	byID := make(map[string]int, len(claims))
	for i, claim := range claims {
		machines[i].Claim = claim
		if id := claim.Status.ProviderID; id != "" {
			byID[id] = i
		}
	}
	for _, node := range nodes {
		if i, ok := byID[node.Spec.ProviderID]; ok && machines[i].Node == nil {
			machines[i].Node = node
		} else {
			machines = append(machines, Machine{Node: node})
		}
	}
	return machines
}

// namespacesOf gives every namespace in use the name label that the API server would add.
func namespacesOf(declared []*corev1.Namespace, snapshot *model.Snapshot) model.Namespaces {
	namespaces := model.Namespaces{}
	add := func(name string) {
		if namespaces[name] == nil {
			namespaces[name] = map[string]string{corev1.LabelMetadataName: name}
		}
	}
	for _, namespace := range declared {
		add(namespace.Name)
		maps.Copy(namespaces[namespace.Name], namespace.Labels)
	}
	pods := slices.Concat(snapshot.Pending, snapshot.Buffered)
	for _, node := range snapshot.Nodes {
		pods = append(pods, node.Pods...)
	}
	for _, pod := range pods {
		add(pod.Shape.Namespace)
	}
	return namespaces
}
