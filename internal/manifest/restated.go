package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/cloud/aws/classhash"
)

// restates reports whether d only says again what a cluster holds of a pool or a class. Other kinds cannot be
// compared, since a file lacks the defaults that the API server gave them.
func (d *Document) restates(stored *Document) bool {
	if !stored.isStored() {
		return false
	}
	same := equality.Semantic.DeepEqual
	switch is := d.Object.(type) {
	case *karpv1.NodePool:
		was := stored.Object.(*karpv1.NodePool)
		return same(was.Spec, is.Spec) && maps.Equal(tenonAnnotations(was), tenonAnnotations(is))
	case *kwokv1alpha1.KWOKNodeClass:
		return same(stored.Object.(*kwokv1alpha1.KWOKNodeClass).Spec, is.Spec)
	case *awsv1.EC2NodeClass:
		was, spec := stored.Object.(*awsv1.EC2NodeClass), is.Spec
		if stored.classDigest == ClassDigest(is) {
			spec.UserData, spec.Tags = nil, nil // A snapshot has only the digest of these.
		} else if stored.classDigest != "" {
			return false
		}
		return same(was.Spec, spec)
	}
	return false
}

// tenonAnnotations returns those that may be settings, such as tenon.sh/surge.
func tenonAnnotations(pool *karpv1.NodePool) map[string]string {
	own := maps.Clone(pool.Annotations)
	maps.DeleteFunc(own, func(key, _ string) bool { return !strings.HasPrefix(key, "tenon.sh/") })
	return own
}

// ClassDigest covers the fields of a class that drift nodes. Snapshots store it, so it must not change.
func ClassDigest(class *awsv1.EC2NodeClass) string {
	digest := sha256.Sum256([]byte(classhash.Text(class)))
	return hex.EncodeToString(digest[:8])
}
