package bootstrap

import (
	"encoding/json"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	yamlErrorPrefix   = regexp.MustCompile(`^yaml: (line \d+: )?`)
	yamlDocumentStart = regexp.MustCompile(`(?m)^(%.*\n)*---(\s|$)`)
	yamlNothing       = regexp.MustCompile(`^(\s|---|\.\.\.|[#%].*)*$`)
)

// parseYAML returns the root of the first document.
func parseYAML(source excerpt) (*yaml.Node, error) {
	var document yaml.Node
	err := yaml.Unmarshal([]byte(source.text), &document)
	if err != nil {
		return nil, source.from(yamlFault(source.text, err)).errorf("invalid YAML: %s; check the indentation and quotes", yamlErrorPrefix.ReplaceAllString(err.Error(), ""))
	}
	if len(document.Content) == 0 {
		return &document, nil
	}
	return document.Content[0], nil
}

// yamlFault finds the word at which text starts to fail with err. The library
// tells no column, and its line is often that of the enclosing block.
func yamlFault(text string, err error) int {
	fails := func(end int) bool {
		got := yaml.Unmarshal([]byte(text[:end]), new(yaml.Node))
		return got != nil && got.Error() == err.Error()
	}
	starts := []int{0}
	for line := range strings.Lines(text) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	line := sort.Search(len(starts)-2, func(i int) bool { return fails(starts[i+1]) })
	start, length := starts[line], starts[line+1]-starts[line]
	last := sort.Search(length-1, func(i int) bool { return fails(start + i + 1) })
	return start + strings.LastIndexByte(strings.TrimRight(text[start:start+last+1], " \n"), ' ') + 1
}

// splitDocuments returns the documents of a YAML or JSON stream, without the empty ones.
func splitDocuments(source excerpt) []excerpt {
	starts := []int{0}
	for _, marker := range yamlDocumentStart.FindAllStringIndex(source.text, -1) {
		starts = append(starts, marker[0])
	}
	if len(starts) == 1 && strings.HasPrefix(source.trimmed().text, "{") {
		for decoder := json.NewDecoder(strings.NewReader(source.text)); decoder.Decode(new(json.RawMessage)) == nil; {
			starts = append(starts, int(decoder.InputOffset()))
		}
	}
	var documents []excerpt
	for i, end := range append(slices.Clone(starts[1:]), len(source.text)) {
		if !yamlNothing.MatchString(source.text[starts[i]:end]) {
			documents = append(documents, source.slice(starts[i], end))
		}
	}
	return documents
}

// yamlNodeAt follows keys and list indexes as far as it can, and reports whether that was all the way.
func yamlNodeAt(node *yaml.Node, path ...string) (*yaml.Node, bool) {
	for _, step := range path {
		var next *yaml.Node
		for i, child := range node.Content {
			isItem := node.Kind == yaml.SequenceNode && strconv.Itoa(i) == step
			isValue := node.Kind == yaml.MappingNode && i%2 == 1 && node.Content[i-1].Value == step // Keys and values alternate.
			if isItem || isValue {
				next = child
			}
		}
		if next == nil {
			return node, false
		}
		node = next
	}
	return node, true
}
