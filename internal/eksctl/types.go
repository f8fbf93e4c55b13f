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
			g.addNamed(field, catalog)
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

// addNamed judges a type by the catalog, or by its name if the catalog lacks it.
func (g *NodeGroup) addNamed(field value, catalog []*model.InstanceType) {
	name := field.text()
	nvidia := deviceplugin.NamedLikeNVIDIA(name)
	switch i := slices.IndexFunc(catalog, func(t *model.InstanceType) bool { return t.Name == name }); {
	case i >= 0:
		nvidia = deviceplugin.IsNVIDIA(catalog[i])
	case !typeName.MatchString(name):
		field.refuse("%q is not an instance type; write one such as g5.xlarge, in lower case", name)
	case !retiredType.MatchString(name):
		g.unknownTypes = append(g.unknownTypes, name)
	}
	if nvidia {
		g.NVIDIATypes = append(g.NVIDIATypes, name)
	}
}
