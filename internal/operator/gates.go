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
	NoReservedCapacity                          bool
	NodeOverlay, StaticCapacity, CapacityBuffer bool
}

func (g *Gates) String() string {
	return fmt.Sprintf("CapacityBuffer=%t,NodeOverlay=%t,NodeRepair=%t,ReservedCapacity=%t,SpotToSpotConsolidation=%t,StaticCapacity=%t",
		g.CapacityBuffer, g.NodeOverlay, g.NodeRepair, !g.NoReservedCapacity, g.SpotToSpotConsolidation, g.StaticCapacity)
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
		case "NodeOverlay":
			g.NodeOverlay = on
		case "StaticCapacity":
			g.StaticCapacity = on
		case "CapacityBuffer":
			g.CapacityBuffer = on
		}
	}
	return nil
}
