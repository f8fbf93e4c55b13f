package bootstrap

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlTree is a TOML document with no schema, so that every key keeps its type.
// It collects what a merge overrides, and the first fault that it meets.
type tomlTree struct {
	text     []byte
	root     map[string]any
	warnings []Warning
	err      error
}

// tomlTable is one table of a tree. It need not exist until something is set in it.
type tomlTable struct {
	tree *tomlTree
	path []string
}

var slashedKey = regexp.MustCompile(`(?:^|[{,])\s*([\w.-]+/[\w./-]+)\s*=`)

func parseTOML(text string) (*tomlTree, error) {
	tree := &tomlTree{text: []byte(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")), root: map[string]any{}}
	err := toml.Unmarshal(tree.text, &tree.root)
	if err == nil {
		return tree, nil
	}
	fault := &SyntaxError{Line: 1, Column: 1, Problem: strings.TrimPrefix(err.Error(), "toml: ") + "; Bottlerocket takes TOML"}
	if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
		fault.Line, fault.Column = decode.Position()
	}
	if lines := strings.Split(string(tree.text), "\n"); fault.Line <= len(lines) {
		if key := slashedKey.FindStringSubmatch(lines[fault.Line-1]); key != nil {
			fault.Problem = fmt.Sprintf("a key with a slash needs quotes; write %q", key[1])
		}
	}
	return nil, fault
}

func (t *tomlTree) table(path ...string) tomlTable { return tomlTable{t, path} }

func (t tomlTable) table(key string) tomlTable { return tomlTable{t.tree, t.at(key)} }

func (t tomlTable) at(key string) []string { return append(slices.Clip(t.path), key) }

// entries returns the table's map; nil if it is missing and create is false.
func (t tomlTable) entries(create bool) map[string]any {
	current := t.tree.root
	for depth, key := range t.path {
		if _, present := current[key]; !present {
			if !create {
				return nil
			}
			current[key] = map[string]any{}
		}
		next, isTable := current[key].(map[string]any)
		if !isTable {
			t.tree.refuse(t.path[:depth+1], "must be a table")
			return map[string]any{}
		}
		current = next
	}
	return current
}

func (t tomlTable) keys() []string { return slices.Sorted(maps.Keys(t.entries(false))) }

// own sets a key that Tenon owns. If the user gave it another value, source says where to set it instead.
func (t tomlTable) own(key string, value any, source string) {
	entries := t.entries(true)
	if theirs, set := entries[key]; set && !reflect.DeepEqual(theirs, value) && fmt.Sprint(theirs) != fmt.Sprint(value) {
		t.warn(key, "is overridden; set it with "+source)
	}
	entries[key] = value
}

// suggest sets a default, unless the user has set the key.
func (t tomlTable) suggest(key string, value any) {
	if entries := t.entries(true); entries[key] == nil {
		entries[key] = value
	}
}

func (t tomlTable) warn(key, message string) {
	t.tree.warnings = append(t.tree.warnings, Warning{Key: dotted(t.at(key)), Message: message})
}

// tomlValue returns a key's value if it is set, and refuses one of another type.
func tomlValue[T any](t tomlTable, key, want string) (value T, set bool) {
	raw, present := t.entries(false)[key]
	value, set = raw.(T)
	if present && !set {
		t.tree.refuse(t.at(key), "must be "+want)
	}
	return value, set
}

func (t tomlTable) strings() map[string]string {
	var values map[string]string
	for _, key := range t.keys() {
		if values == nil {
			values = map[string]string{}
		}
		values[key], _ = tomlValue[string](t, key, "a string in quotes; a key with a dot needs quotes too")
	}
	return values
}

func (t *tomlTree) refuse(path []string, problem string) {
	if t.err == nil {
		line, column := t.position(path)
		t.err = &SyntaxError{Line: line, Column: column, Problem: dotted(path) + " " + problem}
	}
}

// position finds the first line that spells the most of a key's path.
func (t *tomlTree) position(path []string) (line, column int) {
	line, column = 1, 1
	var parser unstable.Parser
	var header []string
	longest := 0
	for parser.Reset(t.text); parser.NextExpression(); {
		expression := parser.Expression()
		if expression.Kind != unstable.KeyValue {
			header = nil
		}
		written := slices.Clone(header)
		for parts := expression.Key(); parts.Next(); {
			written = append(written, string(parts.Node().Data))
			if depth := len(written); depth > longest && depth <= len(path) && slices.Equal(written, path[:depth]) {
				start := parser.Shape(parts.Node().Raw).Start
				longest, line, column = depth, start.Line, start.Column
			}
		}
		if expression.Kind != unstable.KeyValue {
			header = written
		}
	}
	return line, column
}

var bareKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func dotted(path []string) string {
	parts := slices.Clone(path)
	for i, part := range parts {
		if !bareKey.MatchString(part) {
			parts[i] = strconv.Quote(part)
		}
	}
	return strings.Join(parts, ".")
}
