package manifest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const (
	yamlPod = "# café\napiVersion: v1\nkind: Pod\nmetadata:\n  name: a\nspec:\n  containers:\n    - name: main\n"
	jsonPod = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"},` + "\n" + `"spec": {"containers": [{}]}}` + "\n"
)

func zipped(t *testing.T, text string) string {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	if _, err := w.Write([]byte(text)); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEncodings(t *testing.T) {
	for name, scheme := range map[string]encoding.Encoding{
		"UTF-8":          unicode.UTF8,
		"UTF-8 with BOM": unicode.UTF8BOM,
		"UTF-16LE":       unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":       unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, text := range []string{yamlPod, jsonPod} {
			encoded, err := scheme.NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			if err != nil {
				t.Fatal(err)
			}
			for _, data := range []string{encoded, zipped(t, encoded)} {
				if got := transcript(readText(data, DefaultLimits())); got != "pod default/a\n" {
					t.Errorf("%s: %q read as %s", name, data, got)
				}
			}
		}
	}
}

func TestLimits(t *testing.T) {
	// Nine levels of nine aliases stand for 387 million values.
	aliases, merges := "a0: &a0 [x]\n", "a0: &a0 {x: x}\n"
	for i := range 9 {
		nine := strings.Repeat(fmt.Sprintf("*a%d,", i), 9)
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, nine)
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [%s]}\n", i+1, nine)
	}
	limits := Limits{Bytes: 4000, YAMLBytes: 2000, AliasBytes: 1000, Pods: 1}
	whole := zipped(t, yamlPod)
	for name, test := range map[string]struct{ input, want string }{
		"at the limit":      {jsonPod + strings.Repeat(" ", 4000-len(jsonPod)), "pod default/a"},
		"size":              {jsonPod + strings.Repeat(" ", 4000), "over the limit of 4000 bytes"},
		"decompressed size": {zipped(t, strings.Repeat(" ", 1<<20)), "over the limit of 4000 bytes"},
		"YAML size":         {yamlPod + strings.Repeat("\n", 2000), "over the limit of 2000 bytes for one YAML file"},
		"aliases":           {aliases, "aliases expand to over the limit of 1000 bytes"},
		"merges":            {merges, "aliases expand to over the limit of 1000 bytes"},
		"a long alias":      {"a: &a " + strings.Repeat("x", 600) + "\nb: [*a, *a]", "aliases expand"},
		"pods":              {jsonPod + strings.Replace(jsonPod, `"a"`, `"b"`, 1), "2 pods, over the limit of 1"},
		"cut short":         {whole[:len(whole)-9], "stdin: the compressed data is cut short"},
	} {
		if got := transcript(readText(test.input, limits)); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestDirectories(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"in/a.yaml":        yamlPod,
		"in/sub/b.JSON.gz": zipped(t, strings.Replace(jsonPod, `"a"`, `"b"`, 1)),
		"in/README.md":     "not read",
		"in/.git/c.yaml":   "not read",
		"in/.d.yaml":       "not read",
		"later":            "---\n---\n" + strings.Replace(yamlPod, "main", "changed", 1),
		"empty/notes.txt":  "not read",
	} {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for paths, want := range map[string]string{
		"in":       "pod default/a\npod default/b\n",
		"in later": "pod default/a\npod default/b\nnote: later:4: document 2 (Pod a): replaces the one at in/a.yaml:2\n",
		"empty":    "refused:\nempty: the directory has no .yaml, .yml or .json file\n",
		"absent":   "refused:\nabsent: no such file or directory\n",
	} {
		got := transcript(Read(strings.Fields(paths), nil, DefaultLimits()))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", paths, diff)
		}
	}
}

func TestOtherKindsKeepTheirTextAndLines(t *testing.T) {
	input, err := readText("---\napiVersion: v1\nkind: ConfigMap\ndata:\n  a: |\n    one\n    two\n  a.b: c\n", DefaultLimits())
	if err != nil {
		t.Fatal(err)
	}
	document := input.Documents[0]
	if !bytes.Contains(document.JSON, []byte(`"one\ntwo\n"`)) {
		t.Errorf("the data is not in %s", document.JSON)
	}
	for path, want := range map[string]int{"": 2, "kind": 3, "data.a": 5, "data.absent": 4, "data.a.b": 8} {
		if got := document.Line(path); got != want {
			t.Errorf("Line(%q) = %d, want %d", path, got, want)
		}
	}
}

// FuzzRead checks that any input is either read or refused with its source named.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{yamlPod, jsonPod, "[{}]", "a: &a {b: 1}\nc: {<<: *a}", `{"kind":"List","items":[1]}`, "{} ]", "{},"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := readText(text, DefaultLimits()); err != nil && !strings.HasPrefix(err.Error(), "stdin") {
			t.Errorf("the error does not name its source: %v", err)
		}
	})
}
