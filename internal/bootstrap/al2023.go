package bootstrap

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tenon.sh/tenon/internal/taint"
)

// renderAL2023 leaves the user's parts as they are, and adds a last NodeConfig that has the last word.
func renderAL2023(request Request) (UserData, error) {
	declared, err := declaredSettings(request)
	if err != nil {
		return UserData{}, err
	}
	parts, err := splitUserData(userDataOf(request.Class))
	if err != nil {
		return UserData{}, err
	}
	warnings, err := al2023PartWarnings(parts)
	if err != nil {
		return UserData{}, err
	}
	parts, documents, err := onePartPerNodeConfig(parts)
	if err != nil {
		return UserData{}, err
	}
	user, flags, err := mergeNodeConfigs(documents)
	if err != nil {
		return UserData{}, err
	}
	merge := al2023Merge{request: request, declared: declared, user: user, flags: flags, warnings: warnings}
	generated, err := merge.generate()
	if err != nil {
		return UserData{}, err
	}
	parts = append(parts, newMIMEPart(mediaNodeConfig, wholeExcerpt(string(generated))))
	return UserData{Data: joinMultipart(parts), Warnings: merge.warnings}, nil
}

// onePartPerNodeConfig splits parts of several documents, since nodeadm reads only a part's first. It returns the documents too.
func onePartPerNodeConfig(parts []mimePart) (split []mimePart, documents []excerpt, err error) {
	for _, part := range parts {
		if part.mediaType() != mediaNodeConfig {
			split = append(split, part)
			continue
		}
		content, err := part.content()
		if err != nil {
			return nil, nil, err
		}
		own := splitDocuments(content)
		documents = append(documents, own...)
		if len(own) == 1 {
			split = append(split, part)
			continue
		}
		header := maps.Clone(part.header)
		header.Del(headerEncoding)
		header.Del("Content-Encoding")
		for _, document := range own {
			split = append(split, mimePart{header, document})
		}
	}
	return split, documents, nil
}

// al2023PartWarnings finds what nodeadm will not read, and what it will read behind Tenon's back.
func al2023PartWarnings(parts []mimePart) ([]Warning, error) {
	found, err := readCloudInit(slices.DeleteFunc(slices.Clone(parts), func(p mimePart) bool { return p.mediaType() == mediaNodeConfig }))
	if err != nil {
		return nil, err
	}
	calls, warnings := shellBootstrapCalls(found.scripts)
	warnings = append(found.warnings, warnings...)
	for _, call := range calls {
		warnings = append(warnings, call.place.warnf("AL2023 has no working %s; move its options to spec.kubelet or a NodeConfig", al2Script))
	}
	for _, nested := range found.nodeConfigs {
		warnings = append(warnings, nested.warnf("nodeadm ignores a NodeConfig inside a nested multipart; move it to the top level"))
	}
	for _, script := range found.scripts {
		warnings = append(warnings, strayNodeConfigWarnings(script)...)
		if offset := strings.Index(script.text, "/etc/eks/nodeadm.d"); offset >= 0 {
			warnings = append(warnings, script.from(offset).warnf("files in /etc/eks/nodeadm.d override Tenon's settings and are not planned with; set taints in the NodePool, and limits and reservations in spec.kubelet"))
		}
	}
	return warnings, nil
}

func readAL2023(data []byte) (Node, error) {
	return readNodeConfigs(data, pathClusterName, pathEndpoint, pathCA, pathCIDR)
}

// readNodeConfigs fails unless the required paths are set.
func readNodeConfigs(data []byte, required ...string) (Node, error) {
	parts, err := splitUserData(string(data))
	if err != nil {
		return Node{}, err
	}
	var documents []excerpt
	for _, part := range parts {
		if part.mediaType() != mediaNodeConfig {
			continue
		}
		content, err := part.content()
		if err != nil {
			return Node{}, err
		}
		if own := splitDocuments(content); len(own) > 0 {
			documents = append(documents, own[0])
		}
	}
	if len(documents) == 0 {
		return Node{}, errors.New("the user data has no NodeConfig")
	}
	merged, flags, err := mergeNodeConfigs(documents)
	if err != nil {
		return Node{}, err
	}
	for _, path := range required {
		if merged.text[path] == "" {
			return Node{}, fmt.Errorf("no NodeConfig sets %s, which nodeadm requires", path)
		}
	}
	node := Node{Labels: flags.labels, Taints: merged.taints, Kubelet: merged.effective(flags).kubelet()}
	node.Kubelet.MaxPodsExpression = merged.text[pathExpression]
	if flags.hasTaints {
		node.Taints = flags.taints
	}
	for i, t := range node.Taints {
		if !taint.Valid(t) || taint.Has(node.Taints[:i], t) {
			return Node{}, fmt.Errorf("%s: %q is invalid or listed twice", pathTaints, t.ToString())
		}
	}
	return node, nil
}
