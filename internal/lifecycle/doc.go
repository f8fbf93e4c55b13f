// Package lifecycle decides what happens next to a node, from its launch to its
// removal. Each step is a pure function of API objects and the time: it has no
// client and no clock, and is safe to repeat on its own result.
package lifecycle
