package sim

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/kubelet"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// design settles everything about a claim's instance, down to the Node that it will join as.
func (p *Provider) design(ctx context.Context, claim *karpv1.NodeClaim, knobs knobs) (*machine, error) {
	class, err := p.launchableClass(ctx, claim.Spec.NodeClassRef)
	switch {
	case err != nil:
		return nil, err
	case knobs.launchError != "":
		return nil, errors.New(knobs.launchError)
	case knobs.noCapacity:
		return nil, fmt.Errorf("%w: simulated by %s", cloud.ErrNoCapacity, AnnotationNoCapacity)
	}
	types, err := p.Types.InstanceTypes(claim.Spec.NodeClassRef, class)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", cloud.ErrClassNotReady, err)
	}
	if types, err = p.Overlay.Apply(ctx, claim, types); err != nil {
		return nil, err
	}
	bought, err := choose(claim, types, knobs.soldOut)
	if err != nil {
		return nil, err
	}

	choice, labels := bought.Choice, bought.labels
	hash, err := classHash(class)
	if err != nil {
		return nil, err
	}
	if hash != "" {
		labels[labelClassHash] = hash
	}
	m := &machine{ClaimUID: claim.UID, LaunchedAt: p.Clock.Now().UTC(), Labels: labels, Price: choice.Offering.Price, shortage: bought.shortage}
	m.Capacity, m.Allocatable = choice.Type.Capacity, choice.Type.Allocatable
	m.Node = newNode(claim, choice.Type, labels)
	delay := p.BootDelay
	switch class := class.(type) {
	case *awsv1.EC2NodeClass:
		if err := p.bootAsEC2(m, claim, class, choice); err != nil {
			return nil, err
		}
	case *kwokv1alpha1.KWOKNodeClass:
		bootAsKWOK(m.Node, claim, m.Price)
		if set, ok := class.Spec.NodeRegistrationDelay.Value(); ok {
			delay = set
		}
	}
	knobs.hidden.takeFrom(m.Node)
	m.Node.Spec.Taints = ptr.Deref(knobs.joinTaints, m.Node.Spec.Taints)
	if !knobs.neverJoins {
		m.JoinAt = m.LaunchedAt.Add(ptr.Deref(knobs.bootDelay, delay))
	}
	return m, nil
}

func newNode(claim *karpv1.NodeClaim, t *model.InstanceType, instanceLabels map[string]string) *corev1.Node {
	labels := maps.Clone(instanceLabels)
	maps.Copy(labels, claim.Labels)
	for alias, key := range model.LabelAliases() {
		if value, ok := labels[key]; ok {
			labels[alias] = value
		}
	}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: lifecycle.NodeAnnotations(claim)},
		Spec:       corev1.NodeSpec{Taints: taint.MarkUnregistered(nil)},
		Status:     corev1.NodeStatus{Capacity: t.Capacity.List(), Allocatable: t.Allocatable.List()},
	}
	node.Status.NodeInfo.Architecture = labels[corev1.LabelArchStable]
	node.Status.NodeInfo.OperatingSystem = labels[corev1.LabelOSStable]
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, kubelet.FakeNodeAnnotation, kubelet.FakeNodeValue)
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, annotationInstance, recordName(serialOf(claim.UID)))
	return node
}

func bootAsKWOK(node *corev1.Node, claim *karpv1.NodeClaim, price model.Price) {
	node.Name = nodeName("kwok-", claim)
	node.Spec.ProviderID = schemeKWOK + node.Name
	node.Labels[corev1.LabelHostname] = claim.Name
	if len(claim.Name) > validation.LabelValueMaxLength {
		node.Labels[corev1.LabelHostname] = node.Name
	}
	node.Labels[kubelet.FakeNodeAnnotation] = kubelet.FakeNodeValue
	node.Labels["kwok-partition"] = "a"
	node.Labels["eks-node-viewer/instance-price"] = price.String()
}

// nodeName is short enough to be a label's value.
func nodeName(prefix string, claim *karpv1.NodeClaim) string {
	name := prefix + claim.Name
	name = name[:min(len(name), validation.LabelValueMaxLength-serialLength-1)]
	return strings.TrimRight(name, ".-") + "-" + serialOf(claim.UID)
}
