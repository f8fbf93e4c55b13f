package wake

import "time"

// A pass costs in proportion to the nodes that it looks at, and so does the pause after it.
const (
	pausePerNode = 4 * time.Millisecond
	// fewNodes cost too little to pause for.
	fewNodes = 150
)

// Pace keeps a busy, large cluster from causing passes back to back. The zero value allows one at once.
type Pace struct{ next time.Time }

// Wait returns how long it is until the next pass may begin, or 0.
func (p *Pace) Wait(now time.Time) time.Duration { return max(p.next.Sub(now), 0) }

// Began records a pass over so many nodes.
func (p *Pace) Began(now time.Time, nodes int, longestPause time.Duration) {
	if nodes > fewNodes {
		p.next = now.Add(min(time.Duration(nodes)*pausePerNode, longestPause))
	}
}
