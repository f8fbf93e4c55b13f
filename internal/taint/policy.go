package taint

import "time"

// DefaultGrace is how long after registration planning looks through an undeclared taint.
const DefaultGrace = 5 * time.Minute

// Policy is the operator's word on taints that no pool declares.
type Policy struct {
	// StartupPrefixes are beginnings of keys that mark a startup taint.
	StartupPrefixes []string
	// Grace is how long after registration planning looks through any other.
	Grace time.Duration
}
