package bootstrap

import (
	"bytes"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/taint"
)

// renderCustom passes the user's bytes as they are.
func renderCustom(request Request) (UserData, error) {
	rendered := UserData{Data: []byte(userDataOf(request.Class))}
	if node, _ := readCustom(rendered.Data); !taint.IsUnregistered(node.Taints) {
		rendered.Warnings = []Warning{{Key: "spec.userData", Message: "does not mention the taint " + new(taint.Unregistered()).ToString() +
			", so pods can bind before a node has its pool's taints; have the kubelet register with it"}}
	}
	return rendered, nil
}

// readCustom makes what it can of user data for an unknown image. It never
// fails: what it does not understand, the image may.
func readCustom(data []byte) (Node, error) {
	var node Node
	if tree, err := parseTOML(string(data)); err == nil && tree.root["settings"] != nil {
		if read := bottlerocketNode(tree); tree.err == nil {
			return read, nil
		}
	}
	for _, read := range []func([]byte) (Node, error){readAL2023, readAL2, readWindows} {
		if understood, err := read(data); err == nil {
			node = understood
			break
		}
	}
	// A script can pass the taint in more ways than a reader could follow.
	if bytes.Contains(data, []byte(karpv1.TaintKeyUnregistered)) {
		node.Taints = taint.MarkUnregistered(node.Taints)
	}
	return node, nil
}
