package main

import (
	"fmt"
	"os"
	"strings"
)

// peakBytes returns the most memory that a running process has had resident, or zero off Linux.
// The figure in a child's exit status would not do: it starts at this large parent's.
func peakBytes(pid int) int64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0
	}
	for line := range strings.Lines(string(status)) {
		var kibibytes int64
		if _, err := fmt.Sscanf(line, "VmHWM: %d kB", &kibibytes); err == nil {
			return kibibytes << 10
		}
	}
	return 0
}
