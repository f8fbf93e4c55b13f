package lifecycle

import (
	"fmt"
	"time"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// AnnotationPayback on a pool is the time within which a consolidation must repay its cost.
const AnnotationPayback = "tenon.sh/consolidation-payback"

// PaybackOf returns zero, which means the default, if the pool sets none or one that cannot be read.
func PaybackOf(pool *karpv1.NodePool) (time.Duration, error) {
	text, ok := pool.Annotations[AnnotationPayback]
	if !ok {
		return 0, nil
	}
	if payback, err := time.ParseDuration(text); err == nil && payback >= time.Second {
		return payback, nil
	}
	return 0, fmt.Errorf(`annotation %s is %q, so the default applies; write a duration such as "4h"`, AnnotationPayback, text)
}
