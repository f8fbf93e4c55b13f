package v1

import "time"

// Duration is a length of time such as "90s" or "1h30m", or in some fields
// "Never". It is text so that an object is written back as its author spelt it.
type Duration string

// Never turns off whatever a Duration would time.
const Never Duration = "Never"

// Value returns the length of time. ok is false if there is none: for Never,
// for an unset field, and for a time too long to represent (over 292 years).
func (d Duration) Value() (value time.Duration, ok bool) {
	if d == "" || d == Never {
		return 0, false
	}
	value, err := time.ParseDuration(string(d))
	return value, err == nil
}
