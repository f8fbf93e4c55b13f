package bootstrap

import (
	"encoding/json"
	"maps"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	sigsyaml "sigs.k8s.io/yaml"
)

const (
	nodeConfigAPIVersion = "node.eks.aws/v1alpha1"
	nodeConfigKind       = "NodeConfig"
)

// nodeConfig is what Tenon needs of nodeadm's configuration, merged by nodeadm's rules.
type nodeConfig struct {
	// text holds the plain values by path.
	text   map[string]string
	config settingValues
	taints []corev1.Taint
	words  []flagWord
}

// The plain values of a NodeConfig.
const (
	pathClusterName = "spec.cluster.name"
	pathEndpoint    = "spec.cluster.apiServerEndpoint"
	pathCA          = "spec.cluster.certificateAuthority"
	pathCIDR        = "spec.cluster.cidr"
	pathStorage     = "spec.instance.localStorage.strategy"
	pathExpression  = "spec.kubelet.maxPodsExpression"
)

const (
	pathConfig = "spec.kubelet.config"
	pathFlags  = "spec.kubelet.flags"
	pathTaints = pathConfig + ".registerWithTaints"
)

// mergeNodeConfigs merges documents in order, and reads their flags as one command line.
func mergeNodeConfigs(documents []excerpt) (nodeConfig, *kubeletFlags, error) {
	merged := nodeConfig{text: map[string]string{}, config: settingValues{}}
	for _, document := range documents {
		if err := merged.add(document); err != nil {
			return nodeConfig{}, nil, err
		}
	}
	flags := newKubeletFlags()
	return merged, flags, flags.parse(merged.words)
}

func (c *nodeConfig) add(source excerpt) error {
	root, err := parseYAML(source)
	if err != nil {
		return err
	}
	data, err := sigsyaml.YAMLToJSON([]byte(source.text))
	if err != nil {
		return source.errorf("the NodeConfig cannot be read: %v", err)
	}
	document := &nodeDocument{source: source, root: root, data: data}
	for _, field := range [][2]string{{"apiVersion", nodeConfigAPIVersion}, {"kind", nodeConfigKind}} {
		if documentField[string](document, field[0], "a string") != field[1] {
			document.fail(field[0], "must be "+field[1]+", or nodeadm drops all of its configuration")
		}
	}
	for _, path := range []string{pathClusterName, pathEndpoint, pathCA, pathCIDR, pathStorage, pathExpression} {
		if value := documentField[string](document, path, "a string; put it in quotes"); value != "" {
			c.text[path] = value
		}
	}
	documentField[[]byte](document, pathCA, "base64; or leave it out, since Tenon sets it")
	if taints := documentField[[]corev1.Taint](document, pathTaints, "a list of taints, each with a key and an effect"); taints != nil {
		c.taints = taints
	}
	for _, s := range kubeletSettings() {
		path := pathConfig + "." + s.field
		if data := document.lookUp(path); data != nil {
			value, err := s.decode(data)
			if err != nil {
				document.fail(path, err.Error())
			} else if len(value) > 0 {
				c.config.add(settingValues{s.field: value})
			}
		}
	}
	for i, item := range documentField[[]string](document, pathFlags, "a list of strings") {
		words, err := splitFlags(item, document.place(pathFlags+"."+strconv.Itoa(i)))
		if err != nil {
			return err
		}
		c.words = append(c.words, words...)
	}
	return document.err
}

// effective returns the kubelet's settings. A flag replaces the configuration's value whole.
func (c *nodeConfig) effective(flags *kubeletFlags) settingValues {
	values := maps.Clone(c.config)
	maps.Copy(values, flags.values)
	return values
}

// nodeDocument is one NodeConfig. Values come from the YAML reader that nodeadm uses, and places from one that keeps them.
type nodeDocument struct {
	source excerpt
	root   *yaml.Node
	data   []byte
	// err is the first fault found.
	err error
}

func (d *nodeDocument) place(path string) excerpt {
	node, _ := yamlNodeAt(d.root, strings.Split(path, ".")...)
	return d.source.at(node.Line, node.Column)
}

func (d *nodeDocument) fail(path, problem string) {
	if d.err == nil {
		d.err = d.place(path).errorf("%s %s", strings.TrimSpace("the NodeConfig "+path), problem)
	}
}

// lookUp returns the JSON at a dotted path, or nil.
func (d *nodeDocument) lookUp(path string) []byte {
	data, steps := d.data, strings.Split(path, ".")
	for i, step := range steps {
		fields, err := decodeAs[map[string]json.RawMessage](data, "a map")
		if err != nil {
			d.fail(strings.Join(steps[:i], "."), err.Error())
		}
		if data = fields[step]; data == nil || string(data) == "null" {
			return nil
		}
	}
	return data
}

func documentField[T any](d *nodeDocument, path, expected string) T {
	var value T
	if data := d.lookUp(path); data != nil {
		var err error
		if value, err = decodeAs[T](data, expected); err != nil {
			d.fail(path, err.Error())
		}
	}
	return value
}
