package lint

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/manifest"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/phrase"
)

func (l *linter) pdbs() {
	const rule = "pdb-blocks-drain"
	pods, coveredBy := l.podsByNamespace(), map[*model.Pod]*manifest.Document{}
	for _, d := range l.Input.Documents {
		pdb, ok := d.Object.(*policyv1.PodDisruptionBudget)
		if !ok {
			continue
		}
		selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector)
		if err != nil { // Files are checked as they are read, but a cluster keeps what an older release admitted.
			l.report(Error, "invalid-field", at(d, "spec.selector"), err.Error(), "correct the selector")
			continue
		}
		covered := 0
		var rival *manifest.Document
		for _, pod := range pods[pdb.Namespace] {
			if selector.Matches(labels.Set(pod.Shape.Labels)) {
				covered++
				if coveredBy[pod] != nil {
					rival = coveredBy[pod]
				}
				coveredBy[pod] = d
			}
		}
		field := "spec.minAvailable"
		if pdb.Spec.MaxUnavailable != nil {
			field = "spec.maxUnavailable"
		}
		const many = 1 << 20
		switch {
		case rival != nil:
			l.report(Error, rule, at(d, "spec.selector"), "it covers pods that "+title(rival)+" covers too, and Kubernetes evicts no pod that has two", "narrow one of the selectors")
		case lifecycle.AllowedAtFullHealth(pdb, many) == 0:
			l.report(Error, rule, place{d, field}, "it allows no eviction, however many pods there are, so their nodes are never drained", "write maxUnavailable: 1")
		case covered > 0 && lifecycle.AllowedAtFullHealth(pdb, covered) == 0 && !l.surges(pdb.Namespace, selector):
			l.report(Error, rule, place{d, field}, "with "+phrase.Count(covered, "pod")+" it allows no eviction, so their nodes are never drained",
				"write maxUnavailable: 1, add a replica, or annotate the Deployment "+lifecycle.AnnotationSurge+`: "true"`)
		}
	}
}

// podsByNamespace has each pod that runs or waits, once: one that must leave its node is listed there and as pending.
func (l *linter) podsByNamespace() map[string][]*model.Pod {
	all := slices.Clone(l.snapshot.Pending)
	for _, node := range l.snapshot.Nodes {
		all = append(all, node.Pods...)
	}
	pods, seen := map[string][]*model.Pod{}, map[*model.Pod]bool{}
	for _, pod := range all {
		if !seen[pod] && !pod.Terminating {
			seen[pod] = true
			pods[pod.Shape.Namespace] = append(pods[pod.Shape.Namespace], pod)
		}
	}
	return pods
}

// surges reports whether a Deployment that the selector covers starts its pods before it stops them, in any pool.
func (l *linter) surges(namespace string, selector labels.Selector) bool {
	return slices.ContainsFunc(l.Input.Documents, func(document *manifest.Document) bool {
		d, ok := document.Object.(*appsv1.Deployment)
		return ok && d.Namespace == namespace && selector.Matches(labels.Set(d.Spec.Template.Labels)) &&
			(lifecycle.WantsSurge(d, nil) || slices.ContainsFunc(l.pools, func(p pool) bool { return lifecycle.WantsSurge(d, p.stored) }))
	})
}
