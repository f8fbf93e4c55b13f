package awssim

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAnAccountFileReadsHoweverItWasSaved(t *testing.T) {
	const clean = "cluster: shop\nsubnets:\n  - {id: subnet-9, zone: us-east-1b}\n"
	want := NewAccount("shop")
	want.Subnets = []Subnet{{ID: "subnet-9", Zone: "us-east-1b"}}
	for _, text := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), "# note\n---\n---\n" + clean + "--- # end\n"} {
		got, err := ReadAccount(strings.NewReader(text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v (-want +got):\n%s", text, err, diff)
		}
	}
}

func TestABadAccountFileSaysWhere(t *testing.T) {
	for text, want := range map[string]string{
		"subnet: []":                          `unknown field "subnet"`,
		"subnets: [{id: subnet-1, zone: ''}]": "subnets[0].zone",
		"soldOut: [m5.large]":                 "soldOut[0]",
		"kubernetesVersion: 1.30":             "in quotes",
		"release: v1\n---\nrelease: v2":       "several documents",
		"a: b\n c: d":                         "line 2",
		strings.Repeat("#", 2<<20):            "larger than 1 MiB",
	} {
		if _, err := ReadAccount(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}
