package sim

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
)

// labelClassHash is a digest of the EC2NodeClass that an instance was launched from.
const labelClassHash = prefix + "class-hash"

// classHash is "" for a class that no instance can fall behind.
func classHash(class client.Object) (string, error) {
	ec2, ok := class.(*awsv1.EC2NodeClass)
	if !ok {
		return "", nil
	}
	spec, err := json.Marshal(ec2.Spec)
	digest := sha256.Sum256(spec)
	return hex.EncodeToString(digest[:8]), err
}

// Drift implements cloud.Drifter. Any edit of an EC2NodeClass's spec drifts its instances.
func (p *Provider) Drift(ctx context.Context, claim *karpv1.NodeClaim) (string, error) {
	launched := claim.Labels[labelClassHash]
	if launched == "" {
		return "", nil
	}
	// The cache may be older than the launch, so only the API server can say that they differ.
	for _, reader := range []client.Reader{p.Client, p.Reader} {
		class, err := readClass(ctx, reader, claim.Spec.NodeClassRef)
		if err != nil {
			return "", err
		}
		if class == nil {
			return "", fmt.Errorf("%w: %s does not exist", cloud.ErrClassNotReady, claim.Spec.NodeClassRef.Name)
		}
		if hash, err := classHash(class); err != nil || hash == launched {
			return "", err
		}
	}
	return "NodeClassDrift", nil
}
