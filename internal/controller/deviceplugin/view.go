package deviceplugin

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/deviceplugin"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
)

// A view is what one pass decides from. Its objects may be the cache's own.
type view struct {
	needs   []deviceplugin.Need
	plugins []deviceplugin.Installed
	// hosts are the host names of all Nodes.
	hosts sets.Set[string]
	// namesake is the DaemonSet that has the managed one's name, whatever it runs.
	namesake *deviceplugin.Installed
	// unread are the failures to read a catalog. Its pools and nodes keep what they have meanwhile.
	unread []error
}

func (r *Reconciler) read(ctx context.Context, reader client.Reader) (view, error) {
	var (
		pools   karpv1.NodePoolList
		claims  karpv1.NodeClaimList
		nodes   corev1.NodeList
		daemons appsv1.DaemonSetList
		seen    = view{hosts: sets.New[string]()}
	)
	// A claim is made from a pool, and a Node for a claim: read in this order, a taint on its way is seen somewhere.
	for _, list := range []client.ObjectList{&pools, &claims, &nodes, &daemons} {
		if err := reader.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
			return view{}, fmt.Errorf("reading a %T: %w", list, err)
		}
	}

	for _, node := range pointers(nodes.Items) {
		seen.hosts.Insert(node.Labels[corev1.LabelHostname])
	}

	typesOf := seen.catalogsOf(ctx, r.Provider)
	for _, pool := range pointers(pools.Items) {
		if class := pool.Spec.Template.Spec.NodeClassRef; pool.DeletionTimestamp == nil && cloud.Serves(r.Provider, class) {
			seen.noteNeed(deviceplugin.PoolNeed(ingest.Pool(pool, typesOf(class))))
		}
	}
	for _, machine := range ingest.Pair(pointers(nodes.Items), pointers(claims.Items)) {
		if claim := machine.Claim; claim != nil && cloud.Serves(r.Provider, claim.Spec.NodeClassRef) {
			seen.noteNeed(deviceplugin.MachineNeed(claim, machine.Node, typesOf(claim.Spec.NodeClassRef)))
		} else if machine.Node != nil {
			seen.noteNeed(deviceplugin.MachineNeed(nil, machine.Node, nil))
		}
	}

	seen.noteDaemonSets(pointers(daemons.Items))
	return seen, nil
}

// catalogsOf returns a lookup that asks the provider once for each class, and gives nil for one that cannot be read.
func (v *view) catalogsOf(ctx context.Context, provider cloud.Provider) func(karpv1.NodeClassReference) []*model.InstanceType {
	catalogs := map[karpv1.NodeClassReference][]*model.InstanceType{}
	return func(class karpv1.NodeClassReference) []*model.InstanceType {
		if types, asked := catalogs[class]; asked {
			return types
		}
		types, err := provider.Catalog(ctx, class)
		if err != nil {
			types = nil
			if !errors.Is(err, cloud.ErrClassNotReady) {
				v.unread = append(v.unread, fmt.Errorf("listing the instance types of %s %s: %w", class.Kind, class.Name, err))
			}
		}
		catalogs[class] = types
		return types
	}
}

func (v *view) noteNeed(need deviceplugin.Need, needed bool) {
	if needed {
		v.needs = append(v.needs, need)
	}
}

func (v *view) noteDaemonSets(sets []*appsv1.DaemonSet) {
	for _, set := range sets {
		if !concerns(set) {
			continue
		}
		installed := deviceplugin.Installed{DaemonSet: set, Nodes: ingest.DaemonSet(set, nil).Shape.NodeTerms}
		if hasManagedName(set) {
			v.namesake = &installed
		}
		if set.DeletionTimestamp == nil && deviceplugin.IsPlugin(&set.Spec.Template.Spec) {
			v.plugins = append(v.plugins, installed)
		}
	}
}

func concerns(set *appsv1.DaemonSet) bool {
	return hasManagedName(set) || deviceplugin.IsPlugin(&set.Spec.Template.Spec)
}

func hasManagedName(set *appsv1.DaemonSet) bool {
	return nameOf(set) == nameOf(deviceplugin.DaemonSet(nil, ""))
}

func pointers[T any](items []T) []*T {
	out := make([]*T, len(items))
	for i := range items {
		out[i] = &items[i]
	}
	return out
}
