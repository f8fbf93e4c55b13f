// Package model holds pods, nodes, pools and offerings as compact values: the
// vocabulary of every decision. Values are immutable once built, so snapshots
// and goroutines share them freely.
package model
