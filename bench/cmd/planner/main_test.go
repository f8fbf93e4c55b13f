package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestMain lets the test binary be its own child, as the command is.
func TestMain(m *testing.M) {
	if _, isChild := os.LookupEnv(jobVariable); isChild {
		main()
		return
	}
	m.Run()
}

func TestBothPlaceEveryPod(t *testing.T) {
	r, err := compare(t.Context(), source{Name: "web-60", Seed: 1}, parseFlags([]string{"-runs", "1"}))
	if err != nil {
		t.Fatal(err)
	}
	for name, got := range map[string]*result{tenon: r.tenon, karpenter: r.karpenter} {
		if got.Pods != 60 || got.Placed != 60 || got.Stopped || got.Nodes == 0 || got.HourlyCost <= 0 || got.PeakBytes < 1<<20 {
			t.Errorf("%s: %+v", name, *got)
		}
	}
}

func TestStoppedRunIsALowerBound(t *testing.T) {
	path := filepath.Join(t.TempDir(), "chart.svg")
	var table strings.Builder
	if err := run(t.Context(), parseFlags([]string{"-only", "web-60", "-runs", "1", "-limit", "1us", "-chart", path}), &table); err != nil {
		t.Fatal(err)
	}
	if got := table.String(); !strings.Contains(got, "| 60 | ≥ ") || !strings.Contains(got, "placed 0 pods of `web-60`") {
		t.Errorf("the table hides that Karpenter was stopped:\n%s", got)
	}
	drawn, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := xml.Unmarshal(drawn, new(struct{})); err != nil || !strings.Contains(string(drawn), "did not finish") {
		t.Errorf("want a well-formed chart that compares no costs, got error %v and\n%s", err, drawn)
	}
}
