package aws

import (
	"sync"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/cloud/aws/resolve"
)

// subnetLedger estimates free addresses between lookups, so that a burst does not all go to one subnet.
type subnetLedger struct {
	mu   sync.Mutex
	free map[string]int64
}

func (l *subnetLedger) observe(subnets []resolve.Subnet) {
	for _, subnet := range subnets {
		l.change(subnet.ID, func(int64) int64 { return subnet.Free })
	}
}

func (l *subnetLedger) spend(id string, addresses int64) {
	l.change(id, func(free int64) int64 { return free - addresses })
}

func (l *subnetLedger) change(id string, to func(free int64) int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.free == nil {
		l.free = map[string]int64{}
	}
	l.free[id] = to(l.free[id])
}

// roomiest returns each zone's subnet with the most free addresses, of those that are not full.
func (l *subnetLedger) roomiest(subnets []awsv1.Subnet, full func(id string) bool) map[string]string {
	l.mu.Lock()
	defer l.mu.Unlock()
	byZone := map[string]string{}
	for _, subnet := range subnets {
		if best, ok := byZone[subnet.Zone]; !full(subnet.ID) && (!ok || l.free[subnet.ID] > l.free[best]) {
			byZone[subnet.Zone] = subnet.ID
		}
	}
	return byZone
}
