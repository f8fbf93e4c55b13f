package manifest

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// reader gathers the documents of several files under one set of limits.
type reader struct {
	stdin          io.Reader
	limits         Limits
	bytesLeft      int
	aliasBytesLeft int
	documents      []*Document
}

func (r *reader) readPath(path string) error {
	if path == "-" {
		return r.readStream("stdin", r.stdin)
	}
	info, err := os.Stat(path)
	if err != nil {
		return fileError(path, err)
	}
	if !info.IsDir() {
		return r.readFile(path)
	}
	files, err := manifestsUnder(path)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return fmt.Errorf("%s: the directory has no .yaml, .yml or .json file", path)
	}
	for _, file := range files {
		if err := r.readFile(file); err != nil {
			return err
		}
	}
	return nil
}

// manifestsUnder lists a tree in order of name, leaving out hidden entries.
func manifestsUnder(dir string) ([]string, error) {
	var files []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, name)
		if err != nil {
			return fileError(path, err)
		}
		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
		if !hidden && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, extension) {
			files = append(files, path)
		}
		return nil
	})
	return files, err
}

func (r *reader) readFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return fileError(path, err)
	}
	defer file.Close()
	return r.readStream(path, file)
}

func (r *reader) readStream(name string, stream io.Reader) error {
	text, err := r.readText(stream)
	if err != nil {
		return fileError(name, err)
	}
	var jsonErr error
	// A slash starts one of the comments that editors allow in JSON, which deserves JSON's error.
	if start := bytes.TrimSpace(text); len(start) > 0 && strings.IndexByte("{[/", start[0]) >= 0 {
		documents, err := splitJSON(text, Source{File: name, Document: 1, Line: 1})
		if !errors.Is(err, errNotJSON) {
			r.documents = append(r.documents, documents...)
			return err
		}
		// YAML's flow style starts the same way.
		jsonErr = err
	}
	err = r.readYAML(name, text)
	if jsonErr != nil && errors.Is(err, errNotYAML) {
		return jsonErr
	}
	return err
}

// readText undoes gzip and any encoding that a byte order mark announces.
func (r *reader) readText(stream io.Reader) ([]byte, error) {
	buffered := bufio.NewReader(stream)
	stream = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, err
		}
		stream = unzipped
	}
	stream = transform.NewReader(stream, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(stream, int64(r.bytesLeft)+1))
	if err != nil {
		return nil, err
	}
	return text, r.spend(len(text))
}

func (r *reader) spend(size int) error {
	if r.bytesLeft -= size; r.bytesLeft < 0 {
		return fmt.Errorf("the input is over the limit of %s, counted after decompression; leave out what planning does not need",
			sizeText(r.limits.Bytes))
	}
	return nil
}

func fileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s: the compressed data is cut short; copy the file again", path)
	}
	return fmt.Errorf("%s: %w", path, err)
}

func sizeText(size int) string {
	if size%(1<<20) != 0 {
		return fmt.Sprintf("%d bytes", size)
	}
	return fmt.Sprintf("%d MiB", size>>20)
}
