// Package eksctl reads the node groups of an eksctl ClusterConfig, as far as
// they decide where NVIDIA's device plugin must run. Other fields are passed over.
package eksctl

import (
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	kjson "sigs.k8s.io/json"

	"tenon.sh/tenon/internal/manifest"
	"tenon.sh/tenon/internal/model"
)

const (
	apiGroup   = "eksctl.io"
	apiVersion = apiGroup + "/v1alpha5"
	kind       = "ClusterConfig"
)

// NodeGroup is an entry of nodeGroups or managedNodeGroups.
type NodeGroup struct {
	Cluster, Name string
	Managed       bool
	Taints        []corev1.Taint
	// NVIDIATypes are those of the group's instance types that have NVIDIA GPUs.
	NVIDIATypes []string

	image image
	// source says where the instance types come from, in words for a note.
	source string
	// hidden means that the file does not tell the instance types; source then says why.
	hidden bool
	// unknownTypes are those that the catalog lacks, retired GPU types aside.
	unknownTypes []string
}

// IsClusterConfig reports whether a document is meant for eksctl, even if its type has a slip.
func IsClusterConfig(document *manifest.Document) bool {
	group, _, _ := strings.Cut(document.APIVersion, "/")
	return strings.EqualFold(group, apiGroup) || document.Kind == kind && !strings.Contains(document.APIVersion, "/")
}

// Read returns a ClusterConfig's node groups. Types are looked up in the
// catalog, and judged by name if it lacks them.
func Read(document *manifest.Document, catalog []*model.InstanceType) ([]NodeGroup, error) {
	root := value{file: &file{document: document}}
	repeats, err := kjson.UnmarshalStrict(document.JSON, &root.raw, kjson.DisallowDuplicateFields)
	if err != nil {
		return nil, document.Errorf("", "%v", err)
	}
	for _, err := range repeats {
		if at, ok := errors.AsType[kjson.FieldError](err); ok {
			return nil, document.Errorf(at.FieldPath(), "set twice; remove one")
		}
	}
	if document.APIVersion != apiVersion {
		root.get("apiVersion").refuse("%q is not supported; write %s", document.APIVersion, apiVersion)
	}
	if document.Kind != kind {
		root.get("kind").refuse("%q is not supported; write %s", document.Kind, kind)
	}

	cluster := root.get("metadata").get("name").text()
	var groups []NodeGroup
	for _, list := range []string{"nodeGroups", "managedNodeGroups"} {
		for _, entry := range root.get(list).items() {
			group := NodeGroup{Cluster: cluster, Managed: list == "managedNodeGroups"}
			group.read(entry, catalog)
			if slices.ContainsFunc(groups, func(g NodeGroup) bool { return g.Name == group.Name }) {
				entry.get("name").refuse("another node group is named %q; rename one", group.Name)
			}
			groups = append(groups, group)
		}
	}
	if root.file.problem != nil {
		return nil, root.file.problem
	}
	return groups, nil
}

func (g *NodeGroup) read(entry value, catalog []*model.InstanceType) {
	name := entry.get("name")
	g.Name = name.text()
	if g.Name == "" {
		name.refuse("missing; give the node group a name")
	} else if len(validation.IsValidLabelValue(g.Name)) > 0 {
		name.refuse("%q is not a valid name; use up to 63 letters, digits and -", g.Name)
	}
	g.Taints = readTaints(entry.get("taints"))
	g.image = readImage(entry)
	g.readTypes(entry, catalog)
}

// image is what a group's amiFamily means for the plugin.
type image int

const (
	imageWithDriver image = iota
	imageWithoutDriver
	imageWithPlugin
	imageWindows
)

func readImage(entry value) image {
	field := entry.get("amiFamily")
	switch family := strings.ToLower(field.text()); {
	case family == "", family == "amazonlinux2", family == "amazonlinux2023":
		return imageWithDriver
	case family == "bottlerocket", family == "bottlerocketfips":
		enabled := entry.get("bottlerocket").get("settings").get("kubelet-device-plugins").get("nvidia").get("enabled")
		if enabled.present() && !enabled.flag() {
			return imageWithDriver
		}
		return imageWithPlugin
	case strings.HasPrefix(family, "ubuntu"):
		return imageWithoutDriver
	case strings.HasPrefix(family, "windowsserver"):
		return imageWindows
	default:
		field.refuse("%q is not known; write AmazonLinux2023, AmazonLinux2, Bottlerocket, or a name such as Ubuntu2404 or WindowsServer2022CoreContainer", field.text())
		return imageWithDriver
	}
}
