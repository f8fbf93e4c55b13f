package top

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func manyNodes() *Frame {
	f := &Frame{Pending: []Pending{{"shop/a", "node \x1b[2J"}, {"shop/b", "node \x1b[2J"}}}
	for i := range 50 {
		f.Nodes = append(f.Nodes, Node{Name: fmt.Sprintf("node-%02d", i), HourlyPrice: float64(50 - i), CPUPercent: 100 - 2*i})
	}
	return f
}

func TestAFrameFitsAnyWindow(t *testing.T) {
	for _, f := range []*Frame{{}, manyNodes()} {
		for height := 1; height < 70; height++ {
			w := Window{Width: 2 * height, Height: height, Offset: 7*height - 100}
			lines := w.Lines(f)
			if len(lines) > height {
				t.Fatalf("%d lines in a window of %d", len(lines), height)
			}
			for _, line := range lines {
				if utf8.RuneCountInString(line) > w.Width || strings.Contains(line, "\x1b") {
					t.Fatalf("in a window %d wide: %q", w.Width, line)
				}
			}
		}
	}
}

func TestKeysScrollAndSort(t *testing.T) {
	for keys, want := range map[string]string{"": "node-00", "jj": "node-02", "\x1b[B": "node-01", "k": "node-00", " ": "node-10", "  b": "node-10", "js": "node-49"} {
		var out strings.Builder
		screen := Screen{In: strings.NewReader(keys + "q"), Out: &out, Size: func() (int, int) { return 100, 20 }}
		if err := screen.Run(t.Context(), nil, func() (*Frame, error) { return manyNodes(), nil }); err != nil {
			t.Fatal(err)
		}
		last := out.String()[strings.LastIndex(out.String(), "\x1b[H"):]
		if first := strings.Split(last, "\n")[3]; !strings.HasPrefix(first, want) || !strings.Contains(last, "shop/a +1") {
			t.Errorf("after %q, want %s first:\n%q", keys, want, last)
		}
		if !strings.HasSuffix(last, "\x1b[?1049l") {
			t.Errorf("after %q the terminal is left on its alternate screen", keys)
		}
	}
}
