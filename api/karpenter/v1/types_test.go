package v1

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestDurationValue(t *testing.T) {
	for _, test := range []struct {
		text Duration
		want time.Duration
		ok   bool
	}{
		{"0s", 0, true},
		{"1h30m", 90 * time.Minute, true},
		{Never, 0, false},
		{"", 0, false},
		{"99999999999h", 0, false},
	} {
		if got, ok := test.text.Value(); got != test.want || ok != test.ok {
			t.Errorf("Duration(%q).Value() = %v, %v; want %v, %v", test.text, got, ok, test.want, test.ok)
		}
	}
}

func TestRoundTripKeepsSpellingAndEmptyLists(t *testing.T) {
	const class = `"nodeClassRef":{"group":"g","kind":"K","name":"n"}`
	for _, text := range []string{
		`{"template":{"spec":{` + class + `}}}`,
		`{"template":{"metadata":{"labels":{}},"spec":{` + class +
			`,"requirements":[],"taints":[],"startupTaints":[],"expireAfter":"90m"}},"disruption":{"budgets":[]}}`,
	} {
		var spec NodePoolSpec
		if err := json.Unmarshal([]byte(text), &spec); err != nil {
			t.Fatal(err)
		}
		got, err := json.Marshal(spec.DeepCopy())
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(text, string(got)); diff != "" {
			t.Errorf("round trip (-want +got):\n%s", diff)
		}
	}
}
