package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
)

func TestLogLines(t *testing.T) {
	const (
		routine = `{"level":"DEBUG","message":"Starting workers","controller":"c"}` + "\n"
		verbose = `{"level":"DEBUG","message":"verbose","controller":"c"}` + "\n"
		news    = `{"level":"INFO","message":"news","controller":"c","detail":"why"}` + "\n"
	)
	for level, want := range map[string]string{"debug": routine + verbose + news, "info": news, "error": ""} {
		var out strings.Builder
		log, err := newLogger(&out, level)
		if err != nil {
			t.Fatal(err)
		}
		library := logr.FromSlogHandler(log.Handler()).WithValues("controller", "c")
		library.Info("Starting workers")
		library.V(3).Info("verbose")
		library.Info("news", "message", "why")
		if diff := cmp.Diff(want, regexp.MustCompile(`"time":"[^"]*",`).ReplaceAllString(out.String(), "")); diff != "" {
			t.Errorf("at level %s (-want +got):\n%s", level, diff)
		}
	}
}
