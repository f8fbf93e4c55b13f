package pack

import "slices"

// pattern is one way to fill a node of one bin.
type pattern struct {
	bin      *bin
	helpings []helping
}

// helping is some pods of one kind.
type helping struct{ kind, count int }

func (p *pattern) value(values []float64) float64 {
	var sum float64
	for _, h := range p.helpings {
		sum += values[h.kind] * float64(h.count)
	}
	return sum
}

// mix is the linear program of buying fractional numbers of patterns so that
// every kind's pods are held. It is the revised simplex method with an explicit
// inverse, which takes each new pattern in one pivot. A general solver would start afresh.
type mix struct {
	// basis has a pattern for each row, or nil where a kind is held more often than needed.
	basis  []*pattern
	copies []float64
	// values are the duals: what one more pod of each kind would cost.
	values  []float64
	inverse [][]float64
	column  []float64
	// work counts the multiplications so far.
	work int
}

// newMix starts from one pattern for each kind, which holds that kind alone.
func newMix(plain []*pattern, pods []int) *mix {
	n := len(plain)
	m := &mix{basis: slices.Clone(plain), copies: make([]float64, n), values: make([]float64, n), column: make([]float64, n)}
	for k, p := range plain {
		each := float64(p.helpings[0].count)
		m.inverse = append(m.inverse, make([]float64, n))
		m.inverse[k][k], m.copies[k], m.values[k] = 1/each, float64(pods[k])/each, p.bin.cost/each
	}
	return m
}

func (m *mix) cost() float64 {
	var sum float64
	for i, p := range m.basis {
		if p != nil {
			sum += p.bin.cost * m.copies[i]
		}
	}
	return sum
}

// optimize brings in the best of the patterns for as long as one is worth more than it costs.
func (m *mix) optimize(patterns []*pattern) {
	const worthwhile = 1 + 1e-6
	for range 2 * len(m.basis) {
		// A kind whose value is below zero is better held more often than needed.
		if k := slices.Index(m.values, slices.Min(m.values)); m.values[k] < -1 {
			m.enter(nil, []helping{{k, -1}}, m.values[k])
			continue
		}
		var best *pattern
		yield := worthwhile
		for _, p := range patterns {
			if y := p.value(m.values) / p.bin.cost; y > yield {
				best, yield = p, y
			}
		}
		m.work += 8 * len(patterns)
		if best == nil {
			return
		}
		m.enter(best, best.helpings, best.bin.cost*(1-yield))
	}
}

// enter pivots a column in, given its reduced cost.
func (m *mix) enter(p *pattern, helpings []helping, reduced float64) {
	const smallestPivot = 1e-7
	leaving := -1
	for i, row := range m.inverse {
		m.column[i] = 0
		for _, h := range helpings {
			m.column[i] += row[h.kind] * float64(h.count)
		}
		if m.column[i] > smallestPivot && (leaving < 0 || m.copies[i]*m.column[leaving] < m.copies[leaving]*m.column[i]) {
			leaving = i
		}
	}
	if leaving < 0 {
		return
	}
	lead, step := m.inverse[leaving], m.copies[leaving]/m.column[leaving]
	for k := range lead {
		lead[k] /= m.column[leaving]
		m.values[k] += reduced * lead[k]
	}
	for i, row := range m.inverse {
		if factor := m.column[i]; i != leaving && (factor > epsilon || factor < -epsilon) {
			for k, entry := range lead[:len(row)] {
				row[k] -= factor * entry
			}
			m.copies[i] = max(m.copies[i]-factor*step, 0)
			m.work += len(row)
		}
	}
	m.basis[leaving], m.copies[leaving] = p, step
}
