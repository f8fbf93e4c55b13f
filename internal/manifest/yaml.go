package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

var errNotYAML = errors.New("not valid YAML")

// maxDepth bounds nesting, and so catches an anchor that contains itself.
const maxDepth = 200

func (r *reader) readYAML(name string, text []byte) error {
	if len(text) > r.limits.YAMLBytes {
		return fmt.Errorf("%s: %w: it is over the limit of %s for one YAML file; split it, or use JSON (kubectl get -o json)",
			name, errNotYAML, sizeText(r.limits.YAMLBytes))
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for number := 1; ; number++ {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return yamlError(name, number, err)
		}
		root := document.Content[0]
		source := Source{File: name, Document: number, Line: root.Line}
		c := &converter{source: source, limits: r.limits, aliasBytesLeft: r.aliasBytesLeft}
		if err := c.value(root, nesting{}); err != nil {
			return err
		}
		if err := r.spend(r.aliasBytesLeft - c.aliasBytesLeft); err != nil {
			return fileError(name, err)
		}
		r.aliasBytesLeft = c.aliasBytesLeft
		documents, err := splitJSON(c.out, source)
		if err != nil {
			return err
		}
		r.documents = append(r.documents, documents...)
	}
}

func yamlError(name string, document int, err error) error {
	detail := strings.TrimPrefix(err.Error(), "yaml: ")
	switch {
	case strings.Contains(detail, "cannot start any token"), strings.Contains(detail, "tab character"):
		detail += "; indent with spaces, and quote a value that starts with @, % or `"
	case strings.Contains(detail, "mapping values"), strings.Contains(detail, "did not find expected"):
		detail += "; check the indentation there, and that a plain space follows each key's colon"
	case strings.Contains(detail, "UTF-8"), strings.Contains(detail, "control characters"):
		detail += "; save the file as UTF-8 text"
	}
	return fmt.Errorf("%s: document %d: %w: %s", name, document, errNotYAML, detail)
}

// converter writes a YAML document as JSON. Unlike the libraries that do so, it
// keeps each value on its line, so that later stages need to know only JSON.
type converter struct {
	out []byte
	// source.Line is the line being written.
	source         Source
	limits         Limits
	aliasBytesLeft int
}

// nesting is how a node was reached.
type nesting struct {
	depth int
	// aliased is set inside an alias, where a few bytes of input can stand for any amount.
	aliased bool
}

// member is a key and value of a mapping, which may have been merged into it.
type member struct {
	key, value *yaml.Node
	at         nesting
}

// visit resolves aliases, and charges the node to the limits.
func (c *converter) visit(node *yaml.Node, at nesting) (*yaml.Node, nesting, error) {
	if node.Kind == yaml.AliasNode {
		node, at.aliased = node.Alias, true
	}
	if at.depth++; at.depth > maxDepth {
		return nil, at, c.errorf(node, "values nest more than %d deep; does an anchor contain its own alias?", maxDepth)
	}
	if at.aliased {
		const punctuation = len(`"":,`)
		if c.aliasBytesLeft -= len(node.Value) + punctuation; c.aliasBytesLeft < 0 {
			return nil, at, fmt.Errorf("%s: aliases expand to over the limit of %s; repeat less, or use replicas",
				c.source, sizeText(c.limits.AliasBytes))
		}
	}
	return node, at, nil
}

func (c *converter) value(node *yaml.Node, at nesting) error {
	node, at, err := c.visit(node, at)
	if err != nil {
		return err
	}
	switch node.Kind {
	case yaml.MappingNode:
		return c.mapping(node, at)
	case yaml.SequenceNode:
		c.out = append(c.out, '[')
		for i, item := range node.Content {
			c.separate(i, item)
			if err := c.value(item, at); err != nil {
				return err
			}
		}
		c.out = append(c.out, ']')
		return nil
	default:
		return c.scalar(node)
	}
}

// separate starts the i-th entry of a list or mapping on the node's line.
func (c *converter) separate(i int, node *yaml.Node) {
	if i > 0 {
		c.out = append(c.out, ',')
	}
	for ; c.source.Line < node.Line; c.source.Line++ {
		c.out = append(c.out, '\n')
	}
}

func (c *converter) mapping(node *yaml.Node, at nesting) error {
	members, err := c.members(node, at)
	if err != nil {
		return err
	}
	c.out = append(c.out, '{')
	for i, m := range members {
		c.separate(i, m.key)
		c.text(m.key.Value)
		c.out = append(c.out, ':')
		if err := c.value(m.value, m.at); err != nil {
			return err
		}
	}
	c.out = append(c.out, '}')
	return nil
}

// members lists a mapping's own entries, then those that "<<" adds to them.
func (c *converter) members(node *yaml.Node, at nesting) ([]member, error) {
	members := make([]member, 0, len(node.Content)/2)
	var merges []*yaml.Node
	lines := make(map[string]int, len(node.Content)/2)
	for i := 0; i < len(node.Content); i += 2 {
		key, _, err := c.visit(node.Content[i], at)
		if err != nil {
			return nil, err
		}
		switch line, repeated := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			return nil, c.errorf(key, "a key must be text; if this is a template, render it first (helm template)")
		case key.Tag == "!!merge":
			merges = append(merges, node.Content[i+1])
		case repeated:
			return nil, c.errorf(key, "%q was already set on line %d; remove one, or put --- between two objects", key.Value, line)
		default:
			lines[key.Value] = key.Line
			members = append(members, member{key, node.Content[i+1], at})
		}
	}
	for _, merge := range merges {
		merged, err := c.merged(merge, at)
		if err != nil {
			return nil, err
		}
		for _, m := range merged {
			if _, set := lines[m.key.Value]; !set {
				lines[m.key.Value] = m.key.Line
				members = append(members, m)
			}
		}
	}
	return members, nil
}

// merged lists the entries of the value of "<<", the prevailing ones first.
func (c *converter) merged(merge *yaml.Node, at nesting) ([]member, error) {
	node, at, err := c.visit(merge, at)
	if err != nil {
		return nil, err
	}
	if node.Kind == yaml.MappingNode {
		return c.members(node, at)
	}
	if node.Kind != yaml.SequenceNode {
		return nil, c.errorf(merge, "<< takes a mapping or a list of mappings")
	}
	var all []member
	for _, item := range node.Content {
		members, err := c.merged(item, at)
		if err != nil {
			return nil, err
		}
		all = append(all, members...)
	}
	return all, nil
}

func (c *converter) scalar(node *yaml.Node) error {
	switch tag := node.ShortTag(); tag {
	case "!!null":
		c.out = append(c.out, "null"...)
	case "!!bool", "!!int", "!!float":
		var value any
		if err := node.Decode(&value); err != nil {
			return c.errorf(node, "%q is not a valid %s", node.Value, tag)
		}
		if literal, err := json.Marshal(value); err == nil {
			c.out = append(c.out, literal...)
		} else {
			c.text(node.Value) // JSON has no infinity
		}
	default:
		if literal := oldBoolean(node); literal != "" {
			c.out = append(c.out, literal...)
		} else {
			c.text(node.Value)
		}
	}
	return nil
}

// oldBoolean recognises the booleans of YAML 1.1, which is what kubectl reads.
func oldBoolean(node *yaml.Node) string {
	if node.Style != 0 {
		return ""
	}
	switch node.Value {
	case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
		return "true"
	case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return "false"
	}
	return ""
}

func (c *converter) text(value string) {
	quoted, _ := json.Marshal(value) // cannot fail for a string
	c.out = append(c.out, quoted...)
}

func (c *converter) errorf(node *yaml.Node, format string, args ...any) error {
	source := c.source
	source.Line = node.Line
	return fmt.Errorf("%s: %s", source, fmt.Sprintf(format, args...))
}
