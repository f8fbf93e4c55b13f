package bootstrap

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// This file finds user data that is valid, yet most likely not what its author meant.

var (
	foldedScript = regexp.MustCompile(`^#! ?\S*/(?:env +)?(?:ba|da)?sh(?: +(?:-\w*o +\w+|-\S+))* +(\S+)`)
	foldedOther  = regexp.MustCompile(`^#cloud-config +\w+:|^#.*(\[settings[^\]]*\] +\S+ *=|\w +settings\.\S+ *=| apiVersion: \S+ kind:)`)
)

// foldingWarnings finds the first lines joined into one comment, as YAML's ">" joins them.
func foldingWarnings(userData string) []Warning {
	start := wholeExcerpt(userData).cleaned().trimmed()
	argument := foldedScript.FindStringSubmatch(start.text)
	script := argument != nil && !strings.HasPrefix(argument[1], "-") &&
		!slices.Contains([]string{"pipefail", "errexit", "nounset", "xtrace"}, argument[1])
	if !script && !foldedOther.MatchString(start.text) {
		return nil
	}
	return []Warning{start.warnf(`several lines seem folded into this one, where they have no effect; write "userData: |", not "userData: >"`)}
}

var (
	nodeConfigAfterMarker = regexp.MustCompile(`(?m)^---[ \t]*\n(?:[ \t]*(?:#.*)?\n)*(?:apiVersion: *["']?node\.eks\.aws/|kind: *["']?NodeConfig)`)
	hereDocumentStart     = regexp.MustCompile(`<<-?[ \t]*["'\\]?(\w+)`)
)

// strayNodeConfigWarnings finds a NodeConfig that follows a script as if both were YAML documents.
func strayNodeConfigWarnings(script excerpt) []Warning {
	for _, at := range nodeConfigAfterMarker.FindAllStringIndex(script.text, -1) {
		if !endsInHereDocument(script.text[:at[0]]) {
			return []Warning{script.from(at[0]).warnf("the NodeConfig after this line is part of the script, so nodeadm ignores it; use MIME multipart, with the NodeConfig in a part of type %s", mediaNodeConfig)}
		}
	}
	return nil
}

func endsInHereDocument(script string) bool {
	delimiter := ""
	for line := range strings.Lines(script) {
		if delimiter == "" {
			if start := hereDocumentStart.FindStringSubmatch(line); start != nil {
				delimiter = start[1]
			}
		} else if strings.TrimSpace(line) == delimiter {
			delimiter = ""
		}
	}
	return delimiter != ""
}

var wordBoundary = regexp.MustCompile(`([a-z0-9])(?:_|([A-Z]))`)

// warnOfMisplacedKeys finds Bottlerocket settings that are spelled as the kubelet's, or are in the wrong table.
func warnOfMisplacedKeys(tree *tomlTree) {
	kubernetes := tree.table("settings", "kubernetes")
	for _, key := range kubernetes.keys() {
		if dashed := strings.ToLower(wordBoundary.ReplaceAllString(key, "$1-$2")); dashed != key {
			kubernetes.warn(key, "is not a Bottlerocket setting, whose names are in lower case with dashes; did you mean settings.kubernetes."+dashed+"?")
		}
	}
	if _, set := tree.root["kubernetes"]; set {
		tree.table().warn("kubernetes", "is outside the settings, so it has no effect; write [settings.kubernetes]")
	}
	for _, table := range []tomlTable{tree.table(), tree.table("settings")} {
		for _, key := range []string{"max-pods", "maxPods"} {
			if _, set := table.entries(false)[key]; set {
				table.warn(key, "is not a Bottlerocket setting; write max-pods under [settings.kubernetes]")
			}
		}
	}
}

// warnOfGPUSlips finds settings of the bundled plugin that give other resources than they seem to.
func warnOfGPUSlips(plugin tomlTable, strategy string) {
	const key = "device-sharing-strategy"
	known := slices.Contains([]string{"", "none", "time-slicing", "mps"}, strategy)
	if !known {
		plugin.warn(key, fmt.Sprintf(`%q is not known, so no sharing is planned with; write "time-slicing", "mps" or "none"`, strategy))
	}
	for _, name := range []string{"time-slicing", "mps"} {
		sharing, _ := plugin.entries(false)[name].(map[string]any)
		if strategy == "" && sharing["replicas"] != nil {
			plugin.table(name).warn("replicas", fmt.Sprintf("has no effect without %s = %q", dotted(plugin.at(key)), name))
		}
		if strategy == "time-slicing" && name == strategy && sharing["rename-by-default"] == nil {
			plugin.table(name).warn("rename-by-default", "is not set, so the resource is nvidia.com/gpu.shared and pods that ask for nvidia.com/gpu do not fit; set it to false, or to true if that is meant")
		}
	}
	if plugin.entries(false)["device-partitioning-strategy"] == "mig" {
		plugin.warn("device-partitioning-strategy", "MIG partitions are not counted, so Tenon plans with whole GPUs and may launch more nodes than the pods need")
	}
}
