package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

var errNotJSON = errors.New("not valid JSON")

// maxListDepth is how deeply Lists may hold Lists.
const maxListDepth = 8

// skipped decodes a JSON value into nothing.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

// outline is the little of a JSON value that must be known to find the objects in it.
type outline struct {
	Document
	isList bool
	items  []*outline
}

// splitter outlines a stream of JSON values in one pass.
type splitter struct {
	text    []byte
	decoder *json.Decoder
	// line is the number of the line that text[counted] is on.
	line, counted int
}

// splitJSON returns the objects in a stream of JSON values that begins at start.
func splitJSON(text []byte, start Source) ([]*Document, error) {
	s := &splitter{text: text, decoder: json.NewDecoder(bytes.NewReader(text)), line: start.Line}
	var documents []*Document
	for source := start; len(bytes.TrimSpace(text[s.decoder.InputOffset():])) > 0; source.Document++ {
		value, err := s.outline(0)
		if err != nil {
			return nil, syntaxError(text, source, start.Line)
		}
		documents = value.flatten(source, documents)
	}
	return documents, nil
}

func (s *splitter) outline(depth int) (*outline, error) {
	start := nextValue(s.text, int(s.decoder.InputOffset()))
	s.line += bytes.Count(s.text[s.counted:start], []byte("\n"))
	s.counted = start
	value := &outline{Document: Document{Source: Source{Line: s.line}}}

	var err error
	switch next := s.peek(); {
	case next == '{':
		err = s.members(value, depth)
	case next == '[' && depth == 0:
		value.isList = true
		err = s.items(value, depth)
	default:
		err = s.decoder.Decode(&skipped{})
	}
	if err != nil {
		return nil, err
	}
	value.JSON = s.text[start:s.decoder.InputOffset()]
	return value, nil
}

// members reads an object. A field of the wrong type is left for decoding to report.
func (s *splitter) members(value *outline, depth int) error {
	if _, err := s.decoder.Token(); err != nil {
		return err
	}
	var metadata struct{ Name, Namespace string }
	hasItems := false
	for s.decoder.More() {
		key, err := s.decoder.Token()
		if err != nil {
			return err
		}
		switch {
		case key == "apiVersion":
			err = s.decoder.Decode(&value.APIVersion)
		case key == "kind":
			err = s.decoder.Decode(&value.Kind)
		case key == "metadata":
			err = s.decoder.Decode(&metadata)
		case key == "items" && s.peek() == '[' && depth < maxListDepth:
			hasItems = true
			err = s.items(value, depth)
		default:
			hasItems = hasItems || key == "items" && s.peek() == 'n'
			err = s.decoder.Decode(&skipped{})
		}
		if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !wrongType {
			return err
		}
	}
	value.Name, value.Namespace = metadata.Name, metadata.Namespace
	value.isList = hasItems && strings.HasSuffix(value.Kind, "List")
	_, err := s.decoder.Token()
	return err
}

func (s *splitter) items(list *outline, depth int) error {
	if _, err := s.decoder.Token(); err != nil {
		return err
	}
	for s.decoder.More() {
		item, err := s.outline(depth + 1)
		if err != nil {
			return err
		}
		list.items = append(list.items, item)
	}
	_, err := s.decoder.Token()
	return err
}

func (s *splitter) peek() byte {
	if i := nextValue(s.text, int(s.decoder.InputOffset())); i < len(s.text) {
		return s.text[i]
	}
	return 0
}

// nextValue returns the offset at which the next JSON value starts.
func nextValue(text []byte, offset int) int {
	return len(text) - len(bytes.TrimLeft(text[offset:], " \t\r\n,:"))
}

// flatten appends the value or, if it is a list, its items.
func (o *outline) flatten(source Source, documents []*Document) []*Document {
	if string(o.JSON) == "null" {
		return documents
	}
	if !o.isList {
		source.Line = o.Source.Line
		o.Source = source
		return append(documents, &o.Document)
	}
	for i, item := range o.items {
		// The API server leaves the type out of the items of a PodList and the like.
		if kind := strings.TrimSuffix(o.Kind, "List"); kind != "" && item.Kind == "" {
			item.APIVersion, item.Kind = o.APIVersion, kind
		}
		source.Item = i + 1
		documents = item.flatten(source, documents)
	}
	return documents
}

// syntaxError scans the text again, since a decoder that was read by tokens loses its place.
func syntaxError(text []byte, source Source, firstLine int) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	var err error
	for err == nil {
		err = decoder.Decode(&skipped{})
	}
	offset := len(bytes.TrimRight(text, " \t\r\n"))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = max(0, min(offset, int(syntax.Offset)-1))
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the text ends in the middle of a value")
	}
	source.Line = firstLine + bytes.Count(text[:offset], []byte("\n"))
	return fmt.Errorf("%s: %w: %w", source, errNotJSON, err)
}
