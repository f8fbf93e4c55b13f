package lint

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

	"tenon.sh/tenon/internal/fit"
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
