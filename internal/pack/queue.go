package pack

// queue is a heap of candidates, best yield first. On a tie the dearer, larger node wins.
type queue []*candidate

func (q queue) Len() int { return len(q) }

func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }

func (q queue) Less(i, j int) bool {
	a, b := q[i], q[j]
	switch {
	case a.yield != b.yield:
		return a.yield > b.yield
	case a.offer.Price != b.offer.Price:
		return a.offer.Price > b.offer.Price
	default:
		return a.index < b.index
	}
}

func (q *queue) Push(x any) {
	if c, ok := x.(*candidate); ok {
		*q = append(*q, c)
	}
}

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
