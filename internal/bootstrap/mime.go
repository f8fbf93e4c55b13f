package bootstrap

import (
	"bufio"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/textproto"
	"regexp"
	"slices"
	"strings"
)

const (
	mediaNodeConfig  = "application/node.eks.aws"
	mediaShellScript = "text/x-shellscript"
	mediaCloudConfig = "text/cloud-config"
	mediaBoothook    = "text/cloud-boothook"

	headerType     = "Content-Type"
	headerEncoding = "Content-Transfer-Encoding"

	maxMIMEDepth = 8
)

// mimePart is a part as it was written, still encoded.
type mimePart struct {
	header textproto.MIMEHeader
	body   excerpt
}

func newMIMEPart(contentType string, body excerpt) mimePart {
	return mimePart{textproto.MIMEHeader{headerType: {contentType}}, body}
}

func (p mimePart) mediaType() string {
	name, _, _ := strings.Cut(p.header.Get(headerType), ";")
	return strings.ToLower(strings.TrimSpace(name))
}

func (p mimePart) encoding() string { return strings.ToLower(p.header.Get(headerEncoding)) }

// content returns the body with its encodings undone.
func (p mimePart) content() (excerpt, error) {
	content := p.body
	var decoder io.Reader
	switch p.encoding() {
	case "base64":
		decoder = base64.NewDecoder(base64.StdEncoding, strings.NewReader(strings.Join(strings.Fields(content.text), "")))
	case "quoted-printable":
		decoder = quotedprintable.NewReader(strings.NewReader(content.text))
	}
	if decoder != nil {
		data, err := io.ReadAll(decoder)
		if err != nil {
			return content, content.errorf("the part is not %s, as its header says: %v", p.encoding(), err)
		}
		content.text, content.decoded = string(data), true
	}
	content, err := content.unpacked()
	return content.cleaned(), err
}

var (
	mimeStart      = regexp.MustCompile(`(?i)^(MIME-Version|Content-Type):`)
	binaryEncoding = regexp.MustCompile(`(?im)^Content-Transfer-Encoding:\s*binary`)
	blankLine      = regexp.MustCompile(`\n\r?\n`)
)

// splitUserData returns the parts of user data. Anything but MIME is one part, typed by its content.
func splitUserData(data string) ([]mimePart, error) {
	whole, err := wholeExcerpt(strings.TrimLeft(data, "\ufeff")).unpacked()
	if err != nil {
		return nil, err
	}
	whole.text = strings.TrimLeft(whole.text, "\ufeff")
	document := whole.trimmed()
	if document.text == "" {
		return nil, nil
	}
	if !mimeStart.MatchString(document.text) {
		return []mimePart{barePart(whole.cleaned())}, nil
	}
	if !binaryEncoding.MatchString(document.text) {
		document = document.cleaned()
	}
	end := len(document.text)
	if blank := blankLine.FindStringIndex(document.text); blank != nil {
		end = blank[1]
	}
	header, err := textproto.NewReader(bufio.NewReader(strings.NewReader(document.text[:end] + "\n\n"))).ReadMIMEHeader()
	if err != nil {
		return nil, headerError(document, err)
	}
	return splitMultipart(header.Get(headerType), document, document.from(end))
}

var headerLine = regexp.MustCompile(`^([\w-]+:|[ \t])`)

// headerError points at the first line that is no header.
func headerError(headers excerpt, err error) error {
	offset := 0
	for line := range strings.Lines(headers.text) {
		if strings.TrimSpace(line) == "" {
			break
		}
		if !headerLine.MatchString(line) {
			return headers.from(offset).errorf("this is not a MIME header; put an empty line between the headers and the body")
		}
		offset += len(line)
	}
	return headers.errorf("these MIME headers cannot be read: %v", err)
}

// splitMultipart reports a fault of the content type at start.
func splitMultipart(contentType string, start, body excerpt) ([]mimePart, error) {
	name, params, err := mime.ParseMediaType(contentType)
	if err != nil || !strings.HasPrefix(name, "multipart/") || params["boundary"] == "" {
		return nil, start.errorf(`the Content-Type is %q; write Content-Type: multipart/mixed; boundary="BOUNDARY"`, contentType)
	}
	delimiter := "--" + params["boundary"]
	if !isPlainText(delimiter) {
		return nil, start.errorf("the boundary is not text")
	}
	// mime/multipart tells no places, so the delimiters are found a second time.
	openings, err := regexp.Compile(`(?m)^` + regexp.QuoteMeta(delimiter) + `[ \t]*\r?\n`)
	if err != nil {
		return nil, start.errorf("the boundary is too long")
	}
	reader := multipart.NewReader(strings.NewReader(body.text), params["boundary"])
	var parts []mimePart
	for rest := body; ; {
		if opening := openings.FindStringIndex(rest.text); opening != nil {
			rest = rest.from(opening[1])
		}
		next, err := reader.NextRawPart()
		switch {
		case errors.Is(err, io.EOF) && len(parts) == 0 && !strings.Contains(body.text, delimiter+"--"):
			return nil, body.errorf("no part follows; begin each with the line %s, and end the last with %s--", delimiter, delimiter)
		case errors.Is(err, io.EOF):
			return parts, nil
		case err != nil:
			return nil, headerError(rest, err)
		}
		data, err := io.ReadAll(next)
		if err != nil {
			return nil, rest.errorf("this part never ends; add the line %s-- after it", delimiter)
		}
		offset := 0
		if blank := blankLine.FindStringIndex("\n" + rest.text); blank != nil {
			offset = blank[1] - 1
		}
		part := mimePart{next.Header, rest.from(offset)}
		rest = rest.from(min(offset+len(data), len(rest.text)))
		part.body.text = string(data)
		if part.encoding() != "binary" && !binaryEncoding.MatchString(part.body.text) && isPlainText(part.body.text) {
			part.body = part.body.cleaned()
		}
		parts = append(parts, part)
	}
}

// leafParts returns the parts that cloud-init sees, which looks inside nested multiparts.
func leafParts(parts []mimePart, depth int) ([]mimePart, error) {
	var leaves []mimePart
	for _, part := range parts {
		if !strings.HasPrefix(part.mediaType(), "multipart/") {
			leaves = append(leaves, part)
			continue
		}
		if depth == maxMIMEDepth {
			return nil, part.body.errorf("multiparts are nested more than %d deep; flatten them", maxMIMEDepth)
		}
		inner, err := splitMultipart(part.header.Get(headerType), part.body, part.body)
		if err == nil {
			inner, err = leafParts(inner, depth+1)
		}
		if err != nil {
			return nil, err
		}
		leaves = append(leaves, inner...)
	}
	return leaves, nil
}

// joinMultipart writes by hand because mime/multipart ends lines with CRLF, which would end up in scripts.
func joinMultipart(parts []mimePart) []byte {
	var texts []string
	for _, part := range parts {
		var text strings.Builder
		for _, name := range slices.Sorted(maps.Keys(part.header)) {
			for _, value := range part.header[name] {
				fmt.Fprintf(&text, "%s: %s\n", name, value)
			}
		}
		texts = append(texts, text.String()+"\n"+part.body.text)
	}
	all, boundary := strings.Join(texts, "\n"), "//"
	for strings.Contains(all, "--"+boundary) {
		digest := sha256.Sum256([]byte(boundary + all))
		boundary = fmt.Sprintf("tenon-%x", digest[:8])
	}
	out := fmt.Appendf(nil, "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=%q\n\n", boundary)
	for _, text := range texts {
		out = fmt.Appendf(out, "--%s\n%s\n", boundary, text)
	}
	return fmt.Appendf(out, "--%s--\n", boundary)
}
