package aws

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud/aws/classhash"
)

// hashVersion must change whenever hashOf would give an unchanged class another hash.
const hashVersion = "tenon-v1"

func decimalHash(content []byte) string {
	sum := sha256.Sum256(content)
	return strconv.FormatUint(binary.BigEndian.Uint64(sum[:]), 10)
}

func (p *Provider) hashOf(class *awsv1.EC2NodeClass) string {
	return decimalHash([]byte(classhash.Text(class) + strings.Join(strings.Fields(p.cluster.Load().CABundle), "")))
}

// stamp puts the class's hash on it, and first on those of its claims that have one of another version, so that a
// take-over drifts nothing.
func (p *Provider) stamp(ctx context.Context, class *awsv1.EC2NodeClass) error {
	hash := p.hashOf(class)
	foreign, err := p.claims(ctx, p.Client, func(claim *karpv1.NodeClaim) bool {
		return ofClass(class)(claim) && claim.Status.ProviderID != "" && claim.Annotations[awsv1.AnnotationClassHashVersion] != hashVersion
	})
	errs := []error{err}
	for _, stored := range foreign {
		claim := stored.DeepCopy()
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, awsv1.AnnotationClassHashVersion, hashVersion)
		// One that had drifted from its class already keeps its old hash, and so stays drifted.
		if !driftedFor(claim, reasonClassDrift) {
			claim.Annotations[awsv1.AnnotationClassHash] = hash
		}
		errs = append(errs, client.IgnoreNotFound(p.Client.Patch(ctx, claim, client.MergeFrom(stored))))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return p.edit(ctx, class, func() {
		metav1.SetMetaDataAnnotation(&class.ObjectMeta, awsv1.AnnotationClassHash, hash)
		metav1.SetMetaDataAnnotation(&class.ObjectMeta, awsv1.AnnotationClassHashVersion, hashVersion)
	})
}
