package sim

import (
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/bootstrap"
	"tenon.sh/tenon/internal/event"
	"tenon.sh/tenon/internal/kubelet"
	"tenon.sh/tenon/internal/model"
)

// bootAsEC2 renders the claim's user data and gives the Node only what a machine
// would read from it, so that the simulation fails where a real node would.
func (p *Provider) bootAsEC2(m *machine, claim *karpv1.NodeClaim, class *awsv1.EC2NodeClass, planned model.Choice) error {
	request := bootstrap.RequestFor(claim, class, planned)
	for key, value := range m.Labels {
		if _, ofMachine := planned.Type.Label(planned.Offering, key); !ofMachine && key != labelClassHash { // chosen for a claim made by hand
			request.Labels[key] = value
		}
	}
	userData, err := bootstrap.Render(request)
	if err != nil {
		return fmt.Errorf("EC2NodeClass %s: %w", class.Name, err)
	}
	for _, warning := range userData.Warnings {
		p.Recorder.Publish(class, event.Event{Warning: true, Reason: "UserDataWarning", Message: warning.String(), Quiet: time.Hour})
	}
	booted, err := bootstrap.Read(class.Family(), userData.Data)
	if err != nil {
		return fmt.Errorf("EC2NodeClass %s: a node would not boot: %w", class.Name, err)
	}
	actual := planned.Type
	if class.Family() != awsv1.AMIFamilyCustom { // An unknown image is taken to do as spec.kubelet says.
		if actual, err = p.Types.Booted(class, planned.Type.Name, booted); err != nil {
			return fmt.Errorf("EC2NodeClass %s: %w", class.Name, err)
		}
	}

	node := m.Node
	node.Name = nodeName("sim-", claim)
	node.Spec.ProviderID, node.Spec.Taints = schemeSim+node.Name, booted.Taints
	// The kubelet and the cloud's controller describe the machine by themselves.
	maps.DeleteFunc(node.Labels, func(key, _ string) bool { return !describedByKubernetes(key) })
	maps.Copy(node.Labels, booted.Labels)
	node.Labels[corev1.LabelHostname] = node.Name

	kubelet.Equip(node, actual)
	return nil
}

func describedByKubernetes(key string) bool {
	switch model.CanonicalLabel(key) {
	case corev1.LabelOSStable, corev1.LabelArchStable, corev1.LabelWindowsBuild,
		corev1.LabelInstanceTypeStable, corev1.LabelTopologyZone, corev1.LabelTopologyRegion, awsv1.LabelZoneID:
		return true
	default:
		return false
	}
}
