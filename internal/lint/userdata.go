package lint

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/bootstrap"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/manifest"
	"tenon.sh/tenon/internal/taint"
)

const userDataField = "spec.userData"

func (l *linter) userData() {
	for _, d := range l.Input.Documents {
		class, ok := d.Object.(*awsv1.EC2NodeClass)
		if !ok {
			continue
		}
		if !l.HasUserData(d) {
			l.Note("a snapshot has no user data, so none is checked")
			continue
		}
		if _, err := catalog.SettingsOf(class); err != nil {
			l.unusable(d, err)
			continue
		}
		for _, warning := range l.renderings(d, class) {
			l.ofUserData(d, ruleFor(class, warning), warning)
		}
		for _, warning := range bootstrap.Revived(class) {
			l.ofUserData(d, "user-data-takes-effect", warning)
		}
	}
}

func (l *linter) unusable(d *manifest.Document, err error) {
	finding := l.invalid(d, err)
	if fault, ok := errors.AsType[*bootstrap.SyntaxError](err); ok {
		finding.Line = lineInUserData(d, fault.Line)
	}
}

// renderings returns the warnings of every pool of the class, each once.
func (l *linter) renderings(d *manifest.Document, class *awsv1.EC2NodeClass) (warnings []bootstrap.Warning) {
	var requests []bootstrap.Request
	for _, p := range l.pools {
		if spec := &p.stored.Spec.Template.Spec; l.ClassDocument(spec.NodeClassRef) == d {
			requests = append(requests, bootstrap.Request{Labels: ingest.ClaimLabels(p.stored, nil), Taints: taint.Declared{Taints: spec.Taints, StartupTaints: spec.StartupTaints}})
		}
	}
	if len(requests) == 0 {
		requests = []bootstrap.Request{{}}
	}
	for _, request := range requests {
		request.Class, request.Cluster = class, bootstrap.PlaceholderCluster()
		rendered, err := bootstrap.Render(request)
		if err != nil {
			l.unusable(d, err)
			break
		}
		for _, warning := range rendered.Warnings {
			if !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
	}
	return warnings
}

func ruleFor(class *awsv1.EC2NodeClass, warning bootstrap.Warning) string {
	switch {
	case class.Family() == awsv1.AMIFamilyCustom && strings.Contains(warning.Message, karpv1.TaintKeyUnregistered):
		return "unregistered-taint-missing"
	case strings.Contains(warning.Message, "overrid") || strings.Contains(warning.Message, "dropped"):
		return "user-data-overridden"
	default:
		return "user-data-ignored"
	}
}

func (l *linter) ofUserData(d *manifest.Document, rule string, warning bootstrap.Warning) {
	message, fix := splitAdvice(warning.String())
	if strings.HasPrefix(warning.Key, "spec.") {
		l.report(Warning, rule, place{d, warning.Key}, strings.TrimPrefix(message, warning.Key+": "), fix)
		return
	}
	l.report(Warning, rule, place{d, userDataField}, message, fix).Line = lineInUserData(d, lineOfKey(d, warning.Key))
}

// lineOfKey finds a warning's key, which is a line or ends in a setting's name. It counts from 1, and returns 0 if it finds none.
func lineOfKey(d *manifest.Document, key string) (line int) {
	if _, err := fmt.Sscanf(key, "line %d", &line); err == nil {
		return line
	}
	separator := ". "
	if strings.HasSuffix(key, `"`) {
		separator = `"`
	}
	key = strings.TrimSuffix(key, `"`)
	name := key[strings.LastIndexAny(key, separator)+1:]
	lines := strings.Split(ptr.Deref(d.Object.(*awsv1.EC2NodeClass).Spec.UserData, ""), "\n")
	return 1 + slices.IndexFunc(lines, func(text string) bool {
		return strings.Contains(text, name) && !strings.HasPrefix(strings.TrimSpace(text), "#")
	})
}

// lineInUserData takes the text for a YAML block, unless it came as JSON.
func lineInUserData(d *manifest.Document, line int) int {
	start := d.Line(userDataField)
	if d.Captured || strings.Contains(strings.ToLower(d.Source.File), ".json") {
		return start
	}
	return start + line
}
