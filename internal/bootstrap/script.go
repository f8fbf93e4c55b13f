package bootstrap

import (
	"fmt"
	"strings"
)

// scriptArguments returns the kubelet flags and the first DNS address for a family whose bootstrap is a script.
func scriptArguments(request Request) (flags, dns string, err error) {
	values, err := declaredSettings(request)
	if err != nil {
		return "", "", err
	}
	values.addDefaults(request)
	// The scripts take one address, so only a longer list needs the kubelet's own flag.
	dns, _, several := strings.Cut(values[fieldClusterDNS][""], ",")
	if !several {
		delete(values, fieldClusterDNS)
	}
	words := []string{labelsFlag(request.Labels), taintsFlag(request.Taints.AtBoot())}
	for _, s := range kubeletSettings() {
		if value := values[s.field]; value != nil {
			words = append(words, s.format(value))
		}
	}
	return strings.Join(words, " "), dns, nil
}

// bootstrapCall is one run of a family's bootstrap script.
type bootstrapCall struct {
	place       excerpt
	kubeletArgs string
}

func (c bootstrapCall) node() (Node, error) {
	words, err := splitFlags(c.kubeletArgs, c.place)
	if err != nil {
		return Node{}, err
	}
	flags := newKubeletFlags()
	err = flags.parse(words)
	return Node{Labels: flags.labels, Taints: flags.taints, Kubelet: flags.values.kubelet()}, err
}

// nodeAfter models a machine that runs its bootstrap script. The first run registers the node; the last leaves its settings.
func nodeAfter(calls []bootstrapCall, script string) (Node, error) {
	if len(calls) == 0 {
		return Node{}, fmt.Errorf("the user data never runs %s", script)
	}
	first, err := calls[0].node()
	if err != nil {
		return Node{}, err
	}
	last, err := calls[len(calls)-1].node()
	first.Kubelet = last.Kubelet
	return first, err
}

// ownCallWarnings tells a user that their script gets to the bootstrap before Tenon's does.
func ownCallWarnings(calls []bootstrapCall, script string) ([]Warning, error) {
	var warnings []Warning
	for _, call := range calls {
		if _, err := call.node(); err != nil {
			return nil, err
		}
		warnings = append(warnings, Warning{Key: script, Message: fmt.Sprintf(
			"line %d runs it before Tenon does, so the node registers without the pool's labels and taints; remove the call and use spec.kubelet, or set amiFamily: Custom", call.place.line)})
	}
	return warnings, nil
}

// scriptVariables are those whose values can be told from a script's text.
type scriptVariables map[string]string

func (v scriptVariables) get(name string) string {
	// The bound stops a script that keeps doubling a value.
	if value, set := v[name]; set && len(value) <= MaxBytes {
		return value
	}
	return unknownText
}
