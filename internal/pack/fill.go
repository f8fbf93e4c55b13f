package pack

import (
	"slices"
	"sort"

	"tenon.sh/tenon/internal/fit"
)

const (
	// hardShare is the part of a node that goes to the hardest pods, whatever
	// their proportions. The rest goes to pods that use up what those leave.
	hardShare = 0.6
	// window bounds the buckets that one trial looks at, for workloads in which every pod differs.
	window = 512
)

// trial is a node being filled. It draws pods from their items, and can put them back.
type trial struct {
	market *fit.Market
	offer  int
	// loads has one entry for each take, and is kept only for a choosy offer.
	loads []fit.Load
	room  fit.Vector
	tally fit.Tally
	value float64
	drawn []draw
	open  []*bucket
}

type draw struct {
	bucket *bucket
	item   *Item
	count  int
}

func (t *trial) start(c *candidate) {
	t.offer, t.room, t.loads = c.index, append(t.room[:0], c.offer.Room...), t.loads[:0]
	t.tally.Reset()
	t.value, t.drawn = 0, t.drawn[:0]
}

// take draws up to count pods from a bucket and returns how many the rules let it have.
func (t *trial) take(b *bucket, count int) int {
	choosy := t.market.Offers[t.offer].Choosy() && b.left > 0
	if choosy {
		count = t.mostVaried(b, count)
	}
	taken := 0
	for _, item := range b.items {
		if taken == count {
			break
		}
		if n := min(count-taken, item.Left, t.tally.Admits(item.Class)); n > 0 {
			item.Left -= n
			taken += n
			t.tally.Add(item.Class, n)
			t.drawn = append(t.drawn, draw{b, item, n})
		}
	}
	b.left -= taken
	if choosy && taken > 0 {
		t.loads = append(t.loads, b.load(taken))
	}
	t.room.Add(b.demand, -taken)
	t.value += b.value * float64(taken)
	return taken
}

// mostVaried is how many pods, up to count, the node can take and still leave its claim enough types.
func (t *trial) mostVaried(b *bucket, count int) int {
	loads, used := append(t.loads, b.load(count)), slices.Clone(t.market.Offers[t.offer].Room) //nolint:gocritic // The spare capacity is scratch.
	used.Add(t.room, -1)
	varied := func(pods int) bool {
		used.Add(b.demand, pods)
		defer used.Add(b.demand, -pods)
		return t.market.Varied(t.offer, loads, used)
	}
	if count == 0 || varied(count) {
		return count
	}
	return sort.Search(count-1, func(pods int) bool { return !varied(pods + 1) })
}

func (t *trial) undo() {
	for _, d := range t.drawn {
		d.item.Left += d.count
		d.bucket.left += d.count
	}
}

// fill finds a pattern for the candidate and its yield. It reports whether any pod fits.
func (p *packer) fill(c *candidate) bool {
	t := &p.trial
	t.start(c)
	t.shortlist(c.audience.buckets)
	c.pattern = c.pattern[:0]
	take := func(b *bucket, count int) int {
		taken := t.take(b, count)
		if taken > 0 {
			c.pattern = append(c.pattern, part{b, taken})
		}
		return taken
	}

	budget := slices.Clone(t.room)
	for d := range budget {
		budget[d] = int64(float64(budget[d]) * hardShare)
	}
	for _, b := range t.open {
		count := budget.Holds(b.demand)
		if len(c.pattern) == 0 {
			count = max(count, 1)
		}
		budget.Add(b.demand, -take(b, count))
	}
	for b := t.bestFiller(); b != nil; b = t.bestFiller() {
		// Half at a time, so that the proportions can be corrected on the way.
		if count := max(t.room.Holds(b.demand)/2, 1); take(b, count) < count {
			t.open = slices.DeleteFunc(t.open, func(other *bucket) bool { return other == b })
		}
	}
	c.yield = t.value / c.cost
	t.undo()
	return len(c.pattern) > 0
}

// shortlist keeps the buckets that fit, thinned evenly to the window.
func (t *trial) shortlist(buckets []*bucket) {
	t.open = t.open[:0]
	for _, b := range buckets {
		if b.left > 0 && t.room.Covers(b.demand) {
			t.open = append(t.open, b)
		}
	}
	if all := len(t.open); all > window {
		for i := range window {
			t.open[i] = t.open[i*all/window]
		}
		t.open = t.open[:window]
	}
}

// bestFiller returns the bucket that would make the most of the remaining room
// if it had the room to itself. It drops those that no longer fit.
func (t *trial) bestFiller() *bucket {
	var best *bucket
	var most float64
	kept := t.open[:0]
	for _, b := range t.open {
		if b.left == 0 || !t.room.Covers(b.demand) {
			continue
		}
		kept = append(kept, b)
		if gain := b.value * float64(t.room.Holds(b.demand)); best == nil || gain > most {
			best, most = b, gain
		}
	}
	t.open = kept
	return best
}
