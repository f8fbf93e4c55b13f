// Package bootstrap writes a node's user data, and reads it as the node would.
//
// Each family's files, named after it, do both. The planner's view of a class and the
// simulated cloud's nodes come from reading back what was rendered, so they
// cannot disagree with it.
package bootstrap

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// Cluster is what a node needs to know to join.
type Cluster struct {
	Name     string
	Endpoint string
	// CABundle is base64 of PEM.
	CABundle    string
	ServiceCIDR string
	// DNS is the discovered address of the cluster's DNS service, or empty. It is a default.
	DNS string
}

// PlaceholderCluster stands in where no real cluster is known.
func PlaceholderCluster() Cluster {
	return Cluster{
		Name:        "CLUSTER_NAME",
		Endpoint:    "https://cluster-endpoint.invalid",
		CABundle:    "Q0xVU1RFUl9DQV9CVU5ETEU=",
		ServiceCIDR: "10.100.0.0/16",
	}
}

// Request is everything that a node's user data depends on.
type Request struct {
	Class   *awsv1.EC2NodeClass
	Cluster Cluster
	// Labels are the claim's. Those that a kubelet may not set are left to registration.
	Labels map[string]string
	Taints taint.Declared
	// DefaultMaxPods is the instance type's pod limit, written where the user has set none. Zero writes nothing.
	DefaultMaxPods int64
}

// RequestFor returns the request for one launch of a claim, on a placeholder cluster.
func RequestFor(claim *karpv1.NodeClaim, class *awsv1.EC2NodeClass, choice model.Choice) Request {
	labels := map[string]string{karpv1.LabelCapacityType: choice.Offering.CapacityType}
	maps.Copy(labels, claim.Labels)
	return Request{
		Class: class, Cluster: PlaceholderCluster(), Labels: labels, Taints: taint.DeclaredBy(claim),
		DefaultMaxPods: choice.Type.Capacity[corev1.ResourcePods],
	}
}

// UserData is what an instance is launched with.
type UserData struct {
	// Data is within MaxBytes. It is gzip only if it had to be.
	Data     []byte
	Warnings []Warning
}

// Warning tells of something in the user's own user data that will not take effect as written.
type Warning struct {
	// Key names the setting in the family's own terms.
	Key string
	// Message says what became of it and where to set it instead.
	Message string
}

func (w Warning) String() string { return w.Key + ": " + w.Message }

// Node is what a machine makes of its user data.
type Node struct {
	Labels  map[string]string
	Taints  []corev1.Taint
	Kubelet Kubelet
	GPU     GPU
	// Bottlerocket means that Custom user data is in that OS's format.
	Bottlerocket bool
}

// Kubelet is those of a kubelet's settings that decide what is allocatable, as far as user data sets them.
type Kubelet struct {
	MaxPods *int64
	// MaxPodsExpression is nodeadm's CEL formula. It sizes kube-reserved even where MaxPods is set.
	MaxPodsExpression string
	PodsPerCore       int64
	// ReservedCPUs is a list such as 0-3,8. Its size replaces the CPU of both reservations.
	ReservedCPUs string
	// The maps have the kubelet's own keys and spelling.
	KubeReserved   map[string]string
	SystemReserved map[string]string
	EvictionHard   map[string]string
}

// GPU is how an OS that bundles NVIDIA's device plugin advertises GPUs.
type GPU struct {
	// Bundled is false where a DaemonSet must bring the plugin.
	Bundled bool
	// Replicas is how many units each GPU counts as; 0 means 1.
	Replicas int64
	// Renamed units are advertised as nvidia.com/gpu.shared.
	Renamed bool
}

// family is one OS's format.
type family struct {
	// render gets a request whose labels are ready to write. Its errors are about spec.userData, unless they name another field.
	render func(Request) (UserData, error)
	// read gets data that is no longer compressed.
	read      func([]byte) (Node, error)
	readsGzip bool
}

func familyOf(name awsv1.AMIFamily) (family, error) {
	switch {
	case name == awsv1.AMIFamilyBottlerocket:
		return family{renderBottlerocket, readBottlerocket, true}, nil
	case name == awsv1.AMIFamilyAL2023:
		return family{renderAL2023, readAL2023, true}, nil
	case name == awsv1.AMIFamilyAL2:
		return family{renderAL2, readAL2, true}, nil
	case name.IsWindows():
		return family{renderWindows, readWindows, false}, nil
	case name == awsv1.AMIFamilyCustom:
		return family{renderCustom, readCustom, false}, nil
	default:
		return family{}, fmt.Errorf("spec.amiFamily: %q is not known; set it, or an alias under amiSelectorTerms", name)
	}
}

// Render merges Tenon's settings into the class's user data. The same request gives the same bytes.
func Render(request Request) (UserData, error) {
	f, err := familyOf(request.Class.Family())
	if err != nil {
		return UserData{}, err
	}
	request.Labels = kubeletLabels(request.Labels)
	rendered, err := f.render(request)
	if err != nil {
		return UserData{}, err
	}
	rendered.Warnings = append(rendered.Warnings, foldingWarnings(userDataOf(request.Class))...)
	rendered.Data, err = withinLimit(rendered.Data, f.readsGzip)
	return rendered, err
}

// Read returns what a machine of the family would make of user data, or why it would not boot.
func Read(name awsv1.AMIFamily, data []byte) (Node, error) {
	f, err := familyOf(name)
	if err != nil {
		return Node{}, err
	}
	if data, err = Decompress(data); err != nil {
		return Node{}, err
	}
	return f.read(data)
}

// Preview returns what the class's nodes have in common, whatever their pool and instance type.
func Preview(class *awsv1.EC2NodeClass) (Node, error) {
	rendered, err := Render(Request{Class: class, Cluster: PlaceholderCluster()})
	if err != nil {
		return Node{}, err
	}
	node, err := Read(class.Family(), rendered.Data)
	if err == nil && class.Family() == awsv1.AMIFamilyCustom {
		node.Kubelet = node.Kubelet.over(DeclaredKubelet(class))
	}
	return node, err
}

func userDataOf(class *awsv1.EC2NodeClass) string { return ptr.Deref(class.Spec.UserData, "") }

// kubeletOf never returns nil.
func kubeletOf(class *awsv1.EC2NodeClass) *awsv1.KubeletConfiguration {
	if class.Spec.Kubelet == nil {
		return &awsv1.KubeletConfiguration{}
	}
	return class.Spec.Kubelet
}
