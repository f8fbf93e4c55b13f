package operator

import (
	"fmt"
	"strconv"
	"strings"
)

// Gates are the feature gates. They are a flag's value, and the zero value has each at its default.
type Gates struct {
	SpotToSpotConsolidation, NodeRepair bool
	// NoReservedCapacity is the gate ReservedCapacity, turned off.
	NoReservedCapacity bool
	// Unsupported names those of Karpenter's gates that are on, and that Tenon lacks.
	Unsupported []string
}

func (g *Gates) String() string {
	return fmt.Sprintf("NodeRepair=%t,ReservedCapacity=%t,SpotToSpotConsolidation=%t", g.NodeRepair, !g.NoReservedCapacity, g.SpotToSpotConsolidation)
}

// Type implements pflag.Value.
func (*Gates) Type() string { return "gates" }

// Set passes over the names that it does not know, as Karpenter does.
func (g *Gates) Set(text string) error {
	for item := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(item, "=")
		on, err := strconv.ParseBool(strings.TrimSpace(value))
		if err != nil && strings.TrimSpace(item) != "" {
			return fmt.Errorf("%q is not a setting such as NodeRepair=true", item)
		}
		switch strings.TrimSpace(name) {
		case "SpotToSpotConsolidation":
			g.SpotToSpotConsolidation = on
		case "NodeRepair":
			g.NodeRepair = on
		case "ReservedCapacity":
			g.NoReservedCapacity = !on
		case "NodeOverlay", "StaticCapacity", "CapacityBuffer":
			if on {
				g.Unsupported = append(g.Unsupported, strings.TrimSpace(name))
			}
		}
	}
	return nil
}
