package lint

import (
	"strings"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/manifest"
)

// fields reports what reading the files found.
func (l *linter) fields() {
	for _, problem := range l.Input.Problems {
		rule, severity := "invalid-field", Warning
		if strings.HasPrefix(problem.Text, "unknown field") {
			rule = "misspelt-field"
		}
		// A workload is refused for any slip that bears on its node. Of a pool or a class, every field does.
		ours := strings.HasPrefix(problem.Document.APIVersion, "karpenter.")
		if problem.Refused || ours && strings.Contains(problem.Text, "did you mean") {
			severity = Error
		}
		if strings.HasSuffix(problem.Field, ".schedule") && !problem.Refused {
			continue // The rule on budgets says more.
		}
		l.incomplete = l.incomplete || problem.Refused && problem.Document.Kind == karpv1.KindNodePool
		message, fix := splitAdvice(problem.Text)
		l.report(severity, rule, place{problem.Document, problem.Field}, message, fix)
	}
}

// invalid reports an error that may begin with the object and a field.
func (l *linter) invalid(d *manifest.Document, err error) *Finding {
	field, text := "spec", strings.TrimPrefix(err.Error(), d.Kind+" "+d.Name+": ")
	if path, rest, ok := strings.Cut(text, ": "); ok && !strings.Contains(path, " ") {
		field, text = path, rest
	}
	message, fix := splitAdvice(text)
	return l.report(Error, "invalid-field", place{d, field}, message, fix)
}

// splitAdvice parts a complaint from the advice that ends it.
func splitAdvice(text string) (message, fix string) {
	if message, fix, ok := strings.Cut(text, "; "); ok {
		return message, fix
	}
	return text, "change or remove it"
}
