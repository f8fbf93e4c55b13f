package reservation

import (
	"time"

	"tenon.sh/tenon/internal/model"
)

// progress notices when any reserved node starts or gains a pod. It lives in
// memory: a restart counts as progress, and the deadline does not depend on it.
type progress struct {
	marks map[string]mark
	last  time.Time
}

type mark struct {
	stage model.Stage
	pods  int
}

func (p *progress) since(nodes map[string]*model.Node, now time.Time) time.Time {
	marks := make(map[string]mark, len(nodes))
	for name, node := range nodes {
		marks[name] = mark{node.Stage, len(node.Pods)}
		if before, known := p.marks[name]; !known || node.Stage > before.stage || len(node.Pods) > before.pods {
			p.last = now
		}
	}
	p.marks = marks
	if p.last.IsZero() {
		p.last = now
	}
	return p.last
}
