package fit

import (
	"slices"

	"tenon.sh/tenon/internal/model"
)

// Class is pods of one shape that have given up the same preferences.
type Class struct {
	Shape  *model.Shape
	Demand Vector
	// Cells hold the offers that the class may use.
	Cells []*Cell

	market *Market
	// given is how many preferences have been given up.
	given int
	reach *Reach
	// hostTies are counted on each node, siteTies in each domain.
	hostTies, siteTies []tie
}

func (m *Market) classOf(shape *model.Shape, given int) *Class {
	c := &Class{Shape: shape, Demand: m.Dimensions.demandOf(shape), market: m, given: given, reach: m.reachAfter(shape, given)}
	for _, t := range m.topology.tiesOf(shape, m.topology.held[shape.ID]) {
		t.holds = t.holds && t.strength > given
		switch {
		case !t.holds && !t.selected:
		case t.group.partition == nil:
			t.metByDaemon = m.daemonMeets(t, c.reach)
			c.hostTies = append(c.hostTies, t)
		default:
			c.siteTies = append(c.siteTies, t)
		}
	}
	c.Cells = m.cellsOf(c)
	return c
}

// Hosts returns the existing nodes whose labels and taints allow the class. The list is shared.
func (c *Class) Hosts() []*Host { return c.reach.hosts }

// Offers returns those that the class's labels and taints allow.
func (c *Class) Offers() Set { return c.reach.Offers }

// Allows reports whether a host's labels and taints allow the class.
func (c *Class) Allows(host *Host) bool { return c.reach.covers(host.Site) }

// Sited reports whether it matters to any rule in which domain the class's pods run.
func (c *Class) Sited() bool { return len(c.siteTies) > 0 }

// AdmittedAt reports whether the rules over domains let one more pod into a site.
func (c *Class) AdmittedAt(site *Site) bool { return c.objection(site) == nil }

// objection returns the rule that keeps the next pod out of a site, or nil.
func (c *Class) objection(site *Site) *Group {
	for _, t := range c.siteTies {
		group, domain := t.group, site.domainIn(t.group.partition)
		var admitted bool
		switch {
		case group.kind == kindCap || group.kind == kindAvoid:
			admitted = domain == noDomain || capacity(t, *group.in(domain)) > 0
		case !t.holds:
			admitted = true
		case group.kind == kindSpread:
			admitted = domain != noDomain && withinSkew(t, *group.in(domain))
		default:
			admitted = domain != noDomain && attracts(t, *group.in(domain))
		}
		if !admitted {
			return group
		}
	}
	return nil
}

// Count records that pods of the class are to run at a site, or no longer are.
func (c *Class) Count(site *Site, pods int) {
	count(c.siteTies, site, pods)
	count(c.hostTies, site, pods)
}

// Caps returns the groups that bound how many of the class's pods share a node.
func (c *Class) Caps() []*Group {
	var caps []*Group
	for _, t := range c.hostTies {
		if t.group.kind == kindCap && t.holds && t.selected {
			caps = append(caps, t.group)
		}
	}
	return caps
}

// Hosted reports whether any rule over hosts counts or binds the class.
func (c *Class) Hosted() bool { return len(c.hostTies) > 0 }

// Groups returns every group that counts or binds the class.
func (c *Class) Groups() []*Group {
	groups := make([]*Group, 0, len(c.hostTies)+len(c.siteTies))
	for _, t := range slices.Concat(c.hostTies, c.siteTies) {
		groups = append(groups, t.group)
	}
	return groups
}

// Follows returns the groups that the class's pods must share a node with.
func (c *Class) Follows() []*Group {
	return c.hostAffinities(func(t tie) bool { return t.holds && !t.metByDaemon })
}

// Leads returns the groups whose holders want to share a node with the class's pods.
func (c *Class) Leads() []*Group { return c.hostAffinities(func(t tie) bool { return t.selected }) }

func (c *Class) hostAffinities(keep func(tie) bool) []*Group {
	var groups []*Group
	for _, t := range c.hostTies {
		if t.group.kind == kindAffinity && keep(t) {
			groups = append(groups, t.group)
		}
	}
	return groups
}

// Load is some pods of one class on a node.
type Load struct {
	Class *Class
	Cell  *Cell
	Count int
}
