// Package optimistic makes writes that fail rather than overwrite another's.
package optimistic

import "sigs.k8s.io/controller-runtime/pkg/client"

// Patch sends what has changed since before was read, and fails with a conflict if somebody else has written since.
func Patch(before client.Object) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}
