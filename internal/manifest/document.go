package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Source is where an object was written. Numbers count from 1.
type Source struct {
	File string
	// Document is the place among the file's documents.
	Document int
	// Item is the place in a List, or 0 outside one.
	Item int
	Line int
}

// Place is the file and line. An object of a live cluster has no line.
func (s Source) Place() string {
	if s.Line == 0 {
		return s.File
	}
	return fmt.Sprintf("%s:%d", s.File, s.Line)
}

func (s Source) String() string {
	if s.Line == 0 {
		return s.File
	}
	text := fmt.Sprintf("%s:%d: document %d", s.File, s.Line, s.Document)
	if s.Item > 0 {
		text += fmt.Sprintf(", item %d", s.Item)
	}
	return text
}

// Document is one object of the input.
type Document struct {
	Source           Source
	APIVersion, Kind string
	Namespace, Name  string
	// JSON is the object as written, with each value on its original line.
	JSON []byte
	// Object is the checked object with its defaults, or nil for a kind that is not read.
	Object client.Object
	// Captured marks an object of a live cluster or a snapshot. There, a workload has just the pods that are listed.
	Captured bool

	// live is the object as a cluster holds it, if a file with that came earlier.
	live *Document
	// classDigest is what a snapshot's header has for an EC2NodeClass, or "".
	classDigest string
}

// Replaces returns the object as a cluster holds it, if d is an edit of one that came earlier, or nil.
func (d *Document) Replaces() *Document { return d.live }

// GroupVersionKind returns the document's type.
func (d *Document) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(d.APIVersion, d.Kind)
}

// Line returns the line of a field such as "spec.taints[0].key" or, if that was
// not written, of the nearest field that encloses it.
func (d *Document) Line(path string) int {
	decoder := json.NewDecoder(bytes.NewReader(d.JSON))
	offset := 0
	for found := true; found && path != ""; {
		if path, found = enter(decoder, d.JSON, path); found {
			offset = nextValue(d.JSON, int(decoder.InputOffset()))
		}
	}
	return d.Source.Line + bytes.Count(d.JSON[:offset], []byte("\n"))
}

// enter moves the decoder to the member that path begins with, and returns the
// rest of the path. Keys may contain dots, so the path cannot be split beforehand.
func enter(decoder *json.Decoder, text []byte, path string) (rest string, found bool) {
	open, _ := decoder.Token()
	if _, nested := open.(json.Delim); !nested {
		return path, false
	}
	for i := 0; decoder.More(); i++ {
		var key any = i
		if open == json.Delim('{') {
			key, _ = decoder.Token()
		}
		for _, step := range []string{fmt.Sprint(key), fmt.Sprintf("[%v]", key)} {
			rest, ok := strings.CutPrefix(path, step)
			if ok && (rest == "" || (rest[0] == '.' || rest[0] == '[') && opensNext(decoder, text)) {
				return strings.TrimPrefix(rest, "."), true
			}
		}
		if decoder.Decode(&skipped{}) != nil {
			break
		}
	}
	return path, false
}

func opensNext(decoder *json.Decoder, text []byte) bool {
	next := text[nextValue(text, int(decoder.InputOffset()))]
	return next == '{' || next == '['
}

// describe puts the file, line, object and field before a finding.
func (d *Document) describe(f finding) string {
	source := d.Source
	source.Line = d.Line(f.field)
	text := source.String()
	if title := strings.TrimSpace(d.Kind + " " + d.Name); title != "" {
		text += " (" + printable(title) + ")"
	}
	if f.field != "" {
		text += ": " + printable(f.field)
	}
	return text + ": " + f.text
}

// printable keeps line breaks and terminal escapes in a name from taking effect.
func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return quote(text)
	}
	return text
}

// Errorf returns an error that begins with the file, line and object of a field.
func (d *Document) Errorf(path, format string, args ...any) error {
	return d.errorAt(finding{path, fmt.Sprintf(format, args...)})
}

func (d *Document) errorAt(f finding) error { return errors.New(d.describe(f)) }
