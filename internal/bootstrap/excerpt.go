package bootstrap

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// excerpt is a piece of spec.userData that knows its place.
type excerpt struct {
	text         string
	line, column int
	// decoded text has no places of its own, so its faults are reported where the encoded text starts.
	decoded bool
}

func wholeExcerpt(text string) excerpt { return excerpt{text: text, line: 1, column: 1} }

// from returns the rest of the text, from a byte offset on.
func (e excerpt) from(offset int) excerpt {
	before := e.text[:offset]
	e.text = e.text[offset:]
	if e.decoded {
		return e
	}
	if last := strings.LastIndexByte(before, '\n'); last >= 0 {
		e.line, e.column, before = e.line+strings.Count(before, "\n"), 1, before[last+1:]
	}
	e.column += utf8.RuneCountInString(before)
	return e
}

func (e excerpt) slice(start, end int) excerpt {
	e.text = e.text[:end]
	return e.from(start)
}

// at is from for a line and column of the text itself.
func (e excerpt) at(line, column int) excerpt {
	offset := 0
	for ; line > 1; line-- {
		offset += strings.IndexByte(e.text[offset:], '\n') + 1
	}
	for ; column > 1 && offset < len(e.text); column-- {
		_, size := utf8.DecodeRuneInString(e.text[offset:])
		offset += size
	}
	return e.from(offset)
}

func (e excerpt) trimmed() excerpt {
	return e.from(len(e.text) - len(strings.TrimLeft(e.text, " \t\r\n")))
}

// errorf reports a fault at the excerpt's start.
func (e excerpt) errorf(format string, args ...any) error {
	problem := fmt.Sprintf(format, args...)
	if e.decoded {
		problem = "in the encoded text that starts here: " + problem
	}
	return &SyntaxError{Line: e.line, Column: e.column, Problem: problem}
}

func (e excerpt) warnf(format string, args ...any) Warning {
	return Warning{Key: fmt.Sprintf("line %d", e.line), Message: fmt.Sprintf(format, args...)}
}

var carriageReturns = regexp.MustCompile(`\r+\n`)

// cleaned drops a byte order mark and turns CRLF into LF, unless the data is not text.
func (e excerpt) cleaned() excerpt {
	e.text = strings.TrimLeft(e.text, "\ufeff")
	if isPlainText(e.text) {
		e.text = carriageReturns.ReplaceAllString(e.text, "\n")
	}
	return e
}

func isPlainText(data string) bool { return utf8.ValidString(data) && !strings.Contains(data, "\x00") }

// unpacked undoes base64 and then gzip, each only where it applies. Like nodeadm, it goes by the content alone.
func (e excerpt) unpacked() (excerpt, error) {
	data := []byte(e.text)
	if plain, err := base64.StdEncoding.DecodeString(strings.TrimSpace(e.text)); err == nil && len(plain) > 0 {
		// A word such as "date" is valid base64 too.
		if text := string(plain); strings.HasPrefix(text, "\x1f\x8b") || isPlainText(text) && strings.ContainsAny(text, "\n:") {
			data = plain
		}
	}
	data, err := Decompress(data)
	if err != nil {
		return e, e.errorf("%v; encode it again", err)
	}
	if string(data) != e.text {
		e.text, e.decoded = string(data), true
	}
	return e, nil
}
