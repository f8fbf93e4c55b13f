package bootstrap

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/taint"
)

// renderCustom passes the user's bytes as they are.
func renderCustom(request Request) (UserData, error) {
	data := []byte(userDataOf(request.Class))
	node, warnings := inspectCustom(data)
	if !taint.IsUnregistered(node.Taints) {
		warnings = append(warnings, Warning{Key: "spec.userData", Message: "does not mention the taint " + new(taint.Unregistered()).ToString() +
			", so pods can bind before a node has its pool's taints; have the kubelet register with it"})
	}
	return UserData{Data: data, Warnings: warnings}, nil
}

// readCustom makes what it can of user data for an unknown image. It never
// fails: what it does not understand, the image may.
func readCustom(data []byte) (Node, error) {
	node, _ := inspectCustom(data)
	return node, nil
}

var bottlerocketSettings = regexp.MustCompile(`(?m)^[ \t]*(\[settings[.\]]|settings\.\S+[ \t]*=)`)

func inspectCustom(data []byte) (node Node, warnings []Warning) {
	tree, err := parseTOML(string(data))
	switch {
	case err == nil && tree.root["settings"] != nil:
		node = bottlerocketNode(tree)
		if tree.err == nil {
			node.Bottlerocket = true
			return node, tree.warnings
		}
		node, warnings = Node{Bottlerocket: true, GPU: node.GPU}, unreadable("Bottlerocket's TOML", tree.err)
	case err != nil && bottlerocketSettings.Match(data) && !bytes.Contains(data, []byte("#!")):
		node, warnings = Node{Bottlerocket: true, GPU: GPU{Bundled: true}}, unreadable("Bottlerocket's TOML", err)
	default:
		node, warnings = inspectOtherFormats(data)
	}
	// A script can pass the taint in more ways than a reader could follow.
	if bytes.Contains(data, []byte(karpv1.TaintKeyUnregistered)) {
		node.Taints = taint.MarkUnregistered(node.Taints)
	}
	return node, warnings
}

func inspectOtherFormats(data []byte) (Node, []Warning) {
	var warnings []Warning
	for _, format := range []struct {
		name, sign string
		read       func([]byte) (Node, error)
	}{
		{"a NodeConfig", "node.eks.aws", readAL2023},
		{"a call of " + al2Script, al2Script, readAL2},
		{"a call of " + windowsScript, windowsScript, readWindows},
		// The image may have the cluster's details from elsewhere.
		{"a NodeConfig", "node.eks.aws", func(data []byte) (Node, error) { return readNodeConfigs(data) }},
	} {
		node, err := format.read(data)
		if err == nil {
			return node, nil
		}
		if _, faulty := errors.AsType[*SyntaxError](err); faulty && warnings == nil && bytes.Contains(data, []byte(format.sign)) {
			warnings = unreadable(format.name, err)
		}
	}
	return Node{}, warnings
}

func unreadable(format string, err error) []Warning {
	problem := err.Error()
	if fault, ok := errors.AsType[*SyntaxError](err); ok {
		problem = fmt.Sprintf("line %d, column %d: %s", fault.Line, fault.Column, fault.Problem)
	}
	return []Warning{{
		Key:     "spec.userData",
		Message: "looks like " + format + " but cannot be read, so its kubelet settings are not planned with: " + problem,
	}}
}
