package lint

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
)

// satisfiable reports whether the pool can launch anything.
func (l *linter) satisfiable(p pool) bool {
	const rule, field = "pool-unsatisfiable", "spec.template.spec.requirements"
	if len(p.offers) == 0 {
		l.report(Error, rule, at(p.document, field), fit.WhyEmpty(p.Pool), "widen or remove that requirement; if the type is newer than the catalog, pass --catalog")
		return false
	}
	for i, requirement := range p.Requirements {
		values := sets.New[string]()
		for j := 0; j < len(p.offers) && len(values) < requirement.MinValues; j++ {
			if value, ok := p.offers[j].Label(requirement.Key); ok {
				values.Insert(value)
			}
		}
		// A custom label has one value in any offer, whatever the pool allows.
		if _, custom := p.offers[0].Custom[requirement.Key]; !custom && len(values) < requirement.MinValues {
			l.report(Error, rule, at(p.document, field+"[%d].minValues", i),
				fmt.Sprintf("the pool's instance types have %d values of %s, and minValues asks for %d", len(values), requirement.Key, requirement.MinValues),
				"lower minValues, or widen the other requirements")
		}
	}
	return true
}

// staticLimit is silent on a pool of no replicas, which has no node to replace.
func (l *linter) staticLimit(p pool) {
	replicas := ptr.Deref(p.stored.Spec.Replicas, 0)
	limit, limited := p.Limits[model.ResourceNodes]
	if replicas == 0 || !limited || limit > replicas {
		return
	}
	message := fmt.Sprintf("the limit of %d leaves no room above the replicas, so a drifted node cannot be replaced", limit)
	if limit < replicas {
		message = fmt.Sprintf("the limit of %d is below the %d replicas, so the pool stays short and a drifted node cannot be replaced", limit, replicas)
	}
	l.report(Warning, "static-pool-at-limit", at(p.document, "spec.limits.nodes"), message, fmt.Sprintf("write %d or more, or remove the limit", replicas+1))
}
