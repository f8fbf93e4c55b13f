package eksctl

import (
	"regexp"
	"slices"
	"strings"

	"tenon.sh/tenon/internal/deviceplugin"
	"tenon.sh/tenon/internal/model"
)

var typeName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,30}\.[a-z0-9-]{0,30}[a-z0-9]$`)

// retiredType matches the GPU types that are too old for the catalog.
var retiredType = regexp.MustCompile(`^(cg1|g2|g3s?|p2|p3|p3dn)\.\d*xlarge$`)

// readTypes finds the group's NVIDIA types. Named types come before a selector,
// because eksctl's dry run writes a selector's result out beside it.
func (g *NodeGroup) readTypes(entry value, catalog []*model.InstanceType) {
	distribution := entry.get("instancesDistribution")
	if singular := distribution.member("instanceType"); singular.present() {
		singular.refuse("unknown field; did you mean instanceTypes?")
	}
	named := slices.Concat(entry.get("instanceTypes").items(), distribution.get("instanceTypes").items())
	// eksctl writes "mixed" for a group whose types are in instancesDistribution.
	if single := entry.get("instanceType"); single.text() != "" && single.text() != "mixed" {
		named = append(named, single)
	}
	selector := entry.get("instanceSelector")
	switch {
	case len(named) > 0:
		var names []string
		for _, field := range named {
			names = append(names, field.text())
			if name := field.text(); !retiredType.MatchString(name) && !slices.ContainsFunc(catalog, func(t *model.InstanceType) bool { return t.Name == name }) {
				g.unknownTypes = append(g.unknownTypes, name)
			}
			if isNVIDIA(field, catalog) {
				g.NVIDIATypes = append(g.NVIDIATypes, field.text())
			}
		}
		g.source = strings.Join(names, ", ")
	case len(selector.keys()) > 0:
		g.source = "the types that its instanceSelector matches"
		matches := selectTypes(selector, catalog)
		for _, t := range matches {
			if deviceplugin.IsNVIDIA(t) {
				g.NVIDIATypes = append(g.NVIDIATypes, t.Name)
			}
		}
		if gpus := selector.get("gpus"); len(matches) == 0 && (!gpus.present() || gpus.count() > 0) {
			g.hidden, g.source = true, "its instanceSelector matches no type in the catalog"
		}
	case entry.get("launchTemplate").present():
		g.hidden, g.source = true, "its launch template hides the instance type"
	default:
		g.source = "eksctl's default type, m5.large"
	}
}

func isNVIDIA(field value, catalog []*model.InstanceType) bool {
	name := field.text()
	if i := slices.IndexFunc(catalog, func(t *model.InstanceType) bool { return t.Name == name }); i >= 0 {
		return deviceplugin.IsNVIDIA(catalog[i])
	}
	if !typeName.MatchString(name) {
		field.refuse("%q is not an instance type; write one such as g5.xlarge, in lower case", name)
	}
	return deviceplugin.NamedLikeNVIDIA(name)
}
