//go:build browser

package report_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

// probe uses the page as a reader would, and leaves what it saw in the title.
const probe = `<script>addEventListener("load", () => {
  const tiles = [...document.querySelector(".tiles").children], shown = () => tiles.filter((tile) => tile.offsetHeight > 0).length;
  const light = tiles.find((tile) => tile.title.startsWith("node-0,")), bar = light.querySelector(".cpu");
  const seen = [document.title, document.images.length, shown(), Math.round(100 * bar.lastChild.offsetWidth / bar.offsetWidth / 5) * 5,
    document.documentElement.scrollWidth <= innerWidth, document.documentElement.scrollHeight < 2500];
  const filter = document.getElementById("filter");
  for (const text of ["NODE-99", "onerror"]) {
    filter.value = text;
    filter.dispatchEvent(new Event("input"));
    seen.push(shown());
  }
  document.title = seen.join("|");
})</script>`

func TestAThousandNodesInChromium(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(page(t, 1000)+probe), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, window := range []string{"1400,900", "500,900"} {
		args := []string{
			"--headless", "--disable-gpu", "--no-first-run", "--user-data-dir=" + t.TempDir(), "--window-size=" + window,
			"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND",
		}
		if os.Geteuid() == 0 { // Chromium does not start as root otherwise.
			args = append(args, "--no-sandbox")
		}
		dom, err := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("CHROMIUM"), "chromium"), append(args, "--dump-dom", "file://"+path)...).Output()
		if err != nil {
			t.Fatalf("%v; install Chromium, or name it in CHROMIUM", err)
		}
		// The title, images, tiles, a bar's fill, fits the width, stays short, and the tiles left by each filter.
		const want = "<title>Tenon plan|0|1000|25|true|true|11|1</title>"
		if got := regexp.MustCompile(`<title>.*</title>`).Find(dom); string(got) != want {
			t.Errorf("in a window of %s: got %s, want %s", window, got, want)
		}
	}
}
