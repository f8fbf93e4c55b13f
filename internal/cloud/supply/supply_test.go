package supply

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/model"
)

func sized(name string, memory int64) *model.InstanceType {
	return &model.InstanceType{
		Name: name, Capacity: model.Resources{"memory": memory, "pods": 110}, Allocatable: model.Resources{"memory": memory - 10, "pods": 110},
		Offerings: []model.Offering{{Zone: "a"}, {Zone: "b"}},
	}
}

func TestWhatNodesShowCorrectsTheirTypeAndItsSiblings(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	seen := func(age time.Duration, memory, pods int64) sample {
		return sample{Node: "n", Created: now.Add(-age), Allocatable: model.Resources{"memory": memory, "pods": pods}}
	}
	for name, test := range map[string]struct {
		stored, fresh samples
		// want is the memory and the pods of the small type, then of the large one.
		want []int64
	}{
		"as predicted":               {fresh: samples{"small": seen(0, 990, 110)}, want: []int64{990, 110, 3990, 110}},
		"larger than predicted":      {fresh: samples{"small": seen(0, 999, 200)}, want: []int64{990, 110, 3990, 110}},
		"a share scales":             {fresh: samples{"small": seen(0, 940, 110)}, want: []int64{940, 110, 3790, 110}},
		"a pod limit does not":       {fresh: samples{"small": seen(0, 990, 30)}, want: []int64{990, 30, 3990, 110}},
		"a type speaks for itself":   {stored: samples{"large": seen(0, 3940, 110)}, fresh: samples{"small": seen(0, 940, 110)}, want: []int64{940, 110, 3940, 110}},
		"the newest node speaks":     {stored: samples{"small": seen(time.Hour, 500, 110)}, fresh: samples{"small": seen(0, 990, 110)}, want: []int64{990, 110, 3990, 110}},
		"a broken node, sooner":      {stored: samples{"small": seen(oddMemory, 1, 110)}, want: []int64{990, 110, 3990, 110}},
		"an old lesson is forgotten": {stored: samples{"small": seen(Memory, 500, 110)}, want: []int64{990, 110, 3990, 110}},
	} {
		types := []*model.InstanceType{sized("small", 1000), sized("large", 4000)}
		var got []int64
		for _, corrected := range test.stored.with(test.fresh, now).withoutOdd(types, now).correct(types) {
			got = append(got, corrected.Allocatable["memory"], corrected.Allocatable["pods"])
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		if diff := cmp.Diff(sized("small", 1000), types[0]); diff != "" {
			t.Errorf("%s changed the shared catalog:\n%s", name, diff)
		}
	}
}

func TestAPodLimitThatTwoTypesShareCapsTheOthers(t *testing.T) {
	types := []*model.InstanceType{sized("a", 1000), sized("b", 1000), sized("unseen", 1000)}
	types[1].Allocatable["pods"] = 58
	capped := sample{Allocatable: model.Resources{"pods": 30}}
	if got := (samples{"a": capped, "b": capped}).correct(types)[2].Allocatable["pods"]; got != 30 {
		t.Errorf("the unseen type holds %d pods, want 30", got)
	}
}

func TestABlockCoversOneOfferingForAWhile(t *testing.T) {
	now, types := time.Unix(1_800_000_000, 0), []*model.InstanceType{sized("small", 1000)}
	var b blocks
	b.add(anyClass, []cloud.OfferingID{{InstanceType: "small", Zone: "a"}}, now)
	b.add("one class", []cloud.OfferingID{{InstanceType: "small", Zone: "b"}}, now)
	for _, test := range []struct {
		scope string
		after time.Duration
		want  [2]bool
	}{{"one class", 0, [2]bool{true, true}}, {"another", BlockDuration - 1, [2]bool{true, false}}, {"one class", BlockDuration, [2]bool{}}} {
		offerings := b.mark(types, test.scope, now.Add(test.after))[0].Offerings
		if got := [2]bool{offerings[0].Unavailable, offerings[1].Unavailable}; got != test.want {
			t.Errorf("for %s after %s, blocked: %v, want %v", test.scope, test.after, got, test.want)
		}
	}
}
