package pack

import (
	"cmp"
	"slices"

	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
)

const (
	// refitNodes is how many nodes are refitted together.
	refitNodes = 16
	// refitWorkPerPod and maxRefitWork bound the search, in pairs of pods or offers looked at.
	refitWorkPerPod, maxRefitWork = 4000, 2_000_000
	// none stands for no node: one that is dropped, or has yet to be added.
	none = -1
)

// trade changes what two nodes are bought as, for less money.
type trade struct {
	nodes, offers [2]int
	saving        model.Price
	// slack is the least share of any resource that is left free afterwards.
	slack float64
}

// refitter looks for trades among a few nodes.
type refitter struct {
	*Fleet
	nodes []*Node
	used  fit.Vector
	work  int
}

// refit improves the most wasteful nodes. The greedy step leaves them last, and in a small plan they are all there is.
func (f *Fleet) refit() {
	r := &refitter{Fleet: f, used: make(fit.Vector, len(f.Market.Dimensions))}
	waste := func(n *Node) float64 { return float64(f.OfferOf(n).Price) - n.worth }
	slices.SortStableFunc(f.Nodes, func(a, b *Node) int { return cmp.Compare(waste(b), waste(a)) })
	var others []*Node
	pods := 0
	for _, node := range f.Nodes {
		if len(r.nodes) == refitNodes || slices.ContainsFunc(node.Loads, tiedToHost) {
			others = append(others, node)
			continue
		}
		r.nodes = append(r.nodes, node)
		r.used.Add(node.Used, 1)
		for _, load := range node.Loads {
			pods += load.Count
		}
	}
	// The less of the plan these nodes are, the less there is to gain.
	share := min(2*refitNodes/float64(max(len(f.Nodes), 1)), 1)
	budget := int(float64(min(pods*refitWorkPerPod, maxRefitWork)) * max(share*share*share, 0.15))
	if f.Hurried {
		budget /= 16
	}
	for traded := true; traded && r.work < budget; {
		traded = slices.ContainsFunc(r.trades(), func(t trade) bool { return r.work < budget && r.try(t) })
	}
	f.Nodes = slices.Concat(others, r.nodes)
}

func tiedToHost(load fit.Load) bool { return len(load.Class.Follows())+len(load.Class.Leads()) > 0 }

// optionsFor lists what a node could be bought as in its own zone, cheapest first.
func (r *refitter) optionsFor(node *Node) []int {
	m := r.Market
	return m.Frontier(m.Both(m.Both(node.Allowed, m.Tier(r.OfferOf(node).Pool.Weight)), m.InZoneOf(node.Offer)))
}

// trades lists those that leave enough room in all, the most promising first.
func (r *refitter) trades() []trade {
	spare := make(fit.Vector, len(r.used))
	spare.Add(r.used, -1)
	for _, node := range r.nodes {
		spare.Add(r.OfferOf(node).Room, 1)
	}
	var trades []trade
	seen := map[[2]int]bool{}
	for a, first := range r.nodes {
		for b := none; b < len(r.nodes); b++ {
			// With no second node, one may be added beside the first.
			second, had := first, none
			if b != none {
				second, had = r.nodes[b], r.nodes[b].Offer
			}
			if key := [2]int{first.Offer, had}; b != a && !seen[key] {
				seen[key] = true
				trades = r.appendTrades(trades, [2]int{a, b}, [2]int{first.Offer, had}, spare, r.optionsFor(second))
			}
		}
	}
	slices.SortStableFunc(trades, func(x, y trade) int { return cmp.Compare(y.slack*float64(y.saving), x.slack*float64(x.saving)) })
	return trades
}

// appendTrades makes the first node cheaper, and lets the second make up for it.
func (r *refitter) appendTrades(trades []trade, nodes, had [2]int, spare fit.Vector, seconds []int) []trade {
	left := slices.Clone(spare)
	// shift adds an offer's room to what is left, or takes it away, and returns its price.
	shift := func(offer, sign int) model.Price {
		if offer == none {
			return 0
		}
		left.Add(r.Market.Offers[offer].Room, sign)
		return r.Market.Offers[offer].Price + 1 // On a tie, fewer nodes win.
	}
	firstBudget := shift(had[0], -1)
	budget := firstBudget + shift(had[1], -1)
	for _, x := range append([]int{none}, r.optionsFor(r.nodes[nodes[0]])...) {
		price := shift(x, 1)
		if price >= firstBudget {
			break
		}
		for i := -1; i < len(seconds); i++ {
			y := none
			if i >= 0 {
				y = seconds[i]
			}
			saving := budget - price - shift(y, 1)
			slack := r.slackOf(left)
			shift(y, -1)
			r.work++
			if saving <= 0 {
				break
			}
			keepsSecond := y != none && y == had[1] // The trade with no second node covers that.
			dropsBoth := x == none && y == none && had[1] != none
			if slack >= 0 && !keepsSecond && !dropsBoth {
				trades = append(trades, trade{nodes, [2]int{x, y}, saving, slack})
			}
		}
		shift(x, -1)
	}
	return trades
}

func (r *refitter) slackOf(spare fit.Vector) float64 {
	least := 1.0
	for d, used := range r.used {
		if used > 0 {
			least = min(least, float64(spare[d])/float64(used))
		}
	}
	return least
}

// try makes a trade if the pods can be moved about to fit.
func (r *refitter) try(t trade) bool {
	offers := make([]int, len(r.nodes), len(r.nodes)+1)
	for i, node := range r.nodes {
		offers[i] = node.Offer
	}
	offers[t.nodes[0]] = t.offers[0]
	if t.nodes[1] != none {
		offers[t.nodes[1]] = t.offers[1]
	} else if t.offers[1] != none {
		offers = append(offers, t.offers[1])
	}
	b := newBalance(r.Market, r.nodes, offers, r.used)
	fits := b.settle()
	r.work += b.work
	return fits && r.adopt(b.trays)
}

// adopt replaces the nodes, unless that would pass a limit or leave a claim too few types.
func (r *refitter) adopt(trays []*tray) bool {
	after := &Fleet{Market: r.Market, Headroom: r.Headroom.Clone()}
	for _, node := range r.nodes {
		after.Headroom.Buy(r.OfferOf(node), -1)
	}
	for _, t := range trays {
		if len(t.loads) == 0 {
			continue
		}
		if !after.Headroom.Allows(&r.Market.Offers[t.offer]) || !r.Market.Varied(t.offer, t.loads, t.used) {
			return false
		}
		node := after.Open(t.offer)
		for _, load := range t.loads {
			after.Add(node, load)
		}
	}
	after.cheapen()
	r.nodes, r.Headroom = after.Nodes, after.Headroom
	return true
}
