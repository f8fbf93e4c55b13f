package fit

import (
	"cmp"
	"slices"

	"tenon.sh/tenon/internal/model"
)

// Offer is a node that a pool could launch.
type Offer struct {
	Pool     *model.Pool
	Type     *model.InstanceType
	Offering *model.Offering
	// Custom holds the values chosen for the pool's custom labels.
	Custom map[string]string
	// Price is what the plan weighs: the offering's, and the overhead of a node.
	Price model.Price
	// Room is what is left for pods once the DaemonSets are in.
	Room Vector
	// Daemons is what the DaemonSets ask for.
	Daemons model.Resources

	// takes is what the offer takes from each of its pool's limits, by their names. It is set along with aisle.
	takes Vector
	// aisle is nil unless a claim for the offer must leave a variety of types.
	aisle *aisle
}

// Label looks up a label of the node that the offer would give.
func (o *Offer) Label(key string) (string, bool) {
	if value, ok := o.Type.Label(o.Offering, key); ok {
		return value, true
	}
	if value, ok := o.Pool.Labels[key]; ok {
		return value, true
	}
	value, ok := o.Custom[key]
	return value, ok
}

// Terms are the operator's conditions on what is bought.
type Terms struct {
	// NodeOverhead is what each node costs besides its instance.
	NodeOverhead model.Price
	// BestEffortMinValues lowers a pool's minValues where a pod cannot meet it.
	BestEffortMinValues bool
}

// Market is every node that the pools could launch, and the rules that pods put on them.
// It serves one planning pass and is not safe for concurrent use.
type Market struct {
	// Offers are sorted best first: by falling pool weight, then rising price.
	Offers     []Offer
	Dimensions Dimensions
	// Pools are sorted heaviest first.
	Pools []*model.Pool
	// Hosts are the nodes that exist or are on their way, most advanced first.
	Hosts []*Host

	all Set
	// viable leaves out the offers that are too small for their own DaemonSets.
	viable Set
	byPool map[*model.Pool]Set
	// emptyPools says why a pool has no offers.
	emptyPools   map[*model.Pool]string
	byLabel      map[string]*labelIndex
	daemonLoads  []daemonLoad
	reaches      map[string]*Reach
	topology     *topology
	attachLimits attachLimits
	sets         setCache
	// daemonReaches are in the order of the snapshot's DaemonSets.
	daemonReaches []*Reach
	// softTaints says whether any pool or node has a PreferNoSchedule taint.
	softTaints bool
	// attaches says whether any pod to be placed has volumes that count against a limit.
	attaches bool
}

// NewMarket prepares to place pods of the given shapes in a cluster.
func NewMarket(snapshot *model.Snapshot, pending []*model.Shape, terms Terms) *Market {
	m := &Market{
		Dimensions: dimensionsOf(pending),
		Pools:      slices.SortedFunc(slices.Values(snapshot.Pools), comparePools),
		byPool:     map[*model.Pool]Set{},
		emptyPools: map[*model.Pool]string{},
		byLabel:    map[string]*labelIndex{},
		reaches:    map[string]*Reach{},
		sets:       newSetCache(),
	}
	m.softTaints = anySoftTaint(snapshot)
	m.attaches = slices.ContainsFunc(pending, func(shape *model.Shape) bool { return len(shape.Attachments) > 0 })
	if m.attaches {
		m.attachLimits = attachLimitsOf(snapshot)
	}
	m.listOffers(pending, terms.NodeOverhead)
	m.Hosts = hostsOf(snapshot.Nodes)
	m.topology = newTopology(m, snapshot, pending)
	m.reserveForDaemons(snapshot.DaemonSets, snapshot.Devices)
	m.layAisles(terms.BestEffortMinValues)
	for _, host := range m.Hosts {
		m.occupy(host, snapshot)
	}
	m.countStayers(snapshot)
	return m
}

// comparePools puts the heavier pool first and, as Karpenter does, the later name on a tie.
func comparePools(a, b *model.Pool) int {
	return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(b.Name, a.Name))
}

func (m *Market) listOffers(pending []*model.Shape, overhead model.Price) {
	var unsorted []*Offer
	for _, pool := range m.Pools {
		offers := offersOf(pool, pending)
		if len(offers) == 0 {
			m.emptyPools[pool] = WhyEmpty(pool)
		}
		for i := range offers {
			offers[i].Price += overhead
			unsorted = append(unsorted, &offers[i])
		}
	}
	slices.SortStableFunc(unsorted, func(a, b *Offer) int {
		if order := cmp.Or(cmp.Compare(b.Pool.Weight, a.Pool.Weight), cmp.Compare(a.Price, b.Price)); order != 0 {
			return order
		}
		return cmp.Or(comparePools(a.Pool, b.Pool), cmp.Compare(a.Type.Name, b.Type.Name),
			cmp.Compare(a.Offering.Zone, b.Offering.Zone), cmp.Compare(a.Offering.CapacityType, b.Offering.CapacityType))
	})
	m.Offers = make([]Offer, len(unsorted))
	for i, offer := range unsorted {
		m.Offers[i] = *offer
	}

	m.all, m.viable = m.none(), m.none()
	for _, pool := range m.Pools {
		m.byPool[pool] = m.none()
	}
	for i := range m.Offers {
		m.all.add(i)
		m.byPool[m.Offers[i].Pool].add(i)
	}
}

func (m *Market) none() Set { return newSet(len(m.Offers)) }

// offersOf lists what meets the pool's requirements and agrees with its labels.
func offersOf(pool *model.Pool, pending []*model.Shape) []Offer {
	variants := customVariants(pool, pending)
	var offers []Offer
	for _, t := range pool.InstanceTypes {
		open, admitted := pool.Requirements.Beyond(t.Labels)
		if !admitted || !agree(pool.Labels, t.Labels) {
			continue
		}
		for i := range t.Offerings {
			offering := &t.Offerings[i]
			if !agree(offering.Labels, pool.Labels) {
				continue
			}
			for _, custom := range variants {
				offer := Offer{Pool: pool, Type: t, Offering: offering, Custom: custom, Price: offering.Price}
				if open.Match(offer.Label) {
					offers = append(offers, offer)
				}
			}
		}
	}
	return offers
}

// agree reports whether two sets of labels have the same value for each key that they share.
func agree(a, b map[string]string) bool {
	for key, value := range a {
		if other, ok := b[key]; ok && other != value {
			return false
		}
	}
	return true
}

// OffersOf returns all of a pool's offers, available or not.
func (m *Market) OffersOf(pool *model.Pool) Set { return m.byPool[pool] }

// OffersOf lists what a pool could launch, with its custom labels at their defaults and no Room worked out.
func OffersOf(pool *model.Pool) []Offer { return offersOf(pool, nil) }

// CanLaunch reports whether any instance type meets a pool's requirements and labels.
func CanLaunch(pool *model.Pool) bool { return len(offersOf(pool, nil)) > 0 }
