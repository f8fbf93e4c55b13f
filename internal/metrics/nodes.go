package metrics

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/resource"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/ingest"
)

// wellKnownLabels are the node labels that become metric labels, under the part after their slash.
func wellKnownLabels() []string {
	return []string{
		karpv1.LabelNodePool, karpv1.LabelCapacityType, corev1.LabelTopologyZone, corev1.LabelTopologyRegion, corev1.LabelArchStable, corev1.LabelOSStable,
		corev1.LabelInstanceTypeStable, corev1.LabelWindowsBuild,
		awsv1.LabelCategory, awsv1.LabelFamily, awsv1.LabelGeneration, awsv1.LabelSize, awsv1.LabelFlex, awsv1.LabelCPU, awsv1.LabelCPUManufacturer,
		awsv1.LabelCPUClockSpeed, awsv1.LabelMemory, awsv1.LabelHypervisor, awsv1.LabelEncryptionInTransit, awsv1.LabelLocalNVMe, awsv1.LabelEBSBandwidth,
		awsv1.LabelNetworkBandwidth, awsv1.LabelGPUName, awsv1.LabelGPUManufacturer, awsv1.LabelGPUCount, awsv1.LabelGPUMemory, awsv1.LabelAcceleratorName,
		awsv1.LabelAcceleratorManufacturer, awsv1.LabelAcceleratorCount, awsv1.LabelZoneID, awsv1.LabelTenancy, awsv1.LabelReservationID,
		awsv1.LabelReservationType, awsv1.LabelReservationInterruptible, awsv1.LabelPlacementGroupID, awsv1.LabelPartition,
	}
}

type amounts map[corev1.ResourceName]float64

func (a amounts) add(list corev1.ResourceList, sign float64) amounts {
	for name, quantity := range list {
		a[name] += sign * quantity.AsApproximateFloat64()
	}
	return a
}

func (a amounts) addPod(list corev1.ResourceList) {
	a.add(list, 1)
	a[corev1.ResourcePods]++
}

// load is what the pods on a node ask for, and the DaemonSets' among them.
type load struct{ requests, limits, daemonRequests, daemonLimits amounts }

func (s *scrape) loads() map[string]load {
	loads := map[string]load{}
	for i := range s.pods.Items {
		pod := &s.pods.Items[i]
		if pod.Spec.NodeName == "" || ingest.Finished(pod) {
			continue
		}
		l, ok := loads[pod.Spec.NodeName]
		if !ok {
			l = load{amounts{}, amounts{}, amounts{}, amounts{}}
			loads[pod.Spec.NodeName] = l
		}
		requests, limits := resource.PodRequests(pod, resource.PodResourcesOptions{}), resource.PodLimits(pod, resource.PodResourcesOptions{})
		l.requests.addPod(requests)
		l.limits.addPod(limits)
		if ingest.DaemonNode(pod) != "" {
			l.daemonRequests.addPod(requests)
			l.daemonLimits.addPod(limits)
		}
	}
	return loads
}

func (s *scrape) exportNodes() {
	keys, names, loads := wellKnownLabels(), []string{"node_name", "phase", "managed"}, s.loads()
	for _, key := range keys {
		names = append(names, snakeCase(path.Base(key)))
	}
	names = append(names, "resource_type")
	for i := range s.nodes.Items {
		node, l := &s.nodes.Items[i], loads[s.nodes.Items[i].Name]
		values := []string{node.Name, string(node.Status.Phase), managed(node)}
		for _, key := range keys {
			values = append(values, node.Labels[key])
		}
		for metric, figures := range map[string]amounts{
			"allocatable": amounts{}.add(node.Status.Allocatable, 1), "system_overhead": amounts{}.add(node.Status.Capacity, 1).add(node.Status.Allocatable, -1),
			"total_pod_requests": l.requests, "total_pod_limits": l.limits, "total_daemon_requests": l.daemonRequests, "total_daemon_limits": l.daemonLimits,
		} {
			send := s.gauge("karpenter_nodes_"+metric, "A node's "+strings.ReplaceAll(metric, "_", " ")+", in cores, bytes or units.", names...)
			for name, amount := range figures {
				send(amount, append(slices.Clip(values), resourceType(name))...)
			}
		}
		s.exportConditions(node)
	}
	for i := range s.claims.Items {
		s.exportConditions(&s.claims.Items[i])
	}
}

func managed(node *corev1.Node) string {
	return strconv.FormatBool(node.Labels[karpv1.LabelNodePool] != "" || node.Labels[karpv1.LabelRegistered] == "true")
}

func (s *scrape) exportPods() {
	nodes, nowhere := map[string]*corev1.Node{}, &corev1.Node{}
	for i := range s.nodes.Items {
		nodes[s.nodes.Items[i].Name] = &s.nodes.Items[i]
	}
	send := s.gauge("karpenter_pods_state", "1 for each pod.",
		"name", "namespace", "owner", "node", "scheduled", "nodepool", "zone", "arch", "capacity_type", "instance_type", "phase", "ready", "managed")
	for i := range s.pods.Items {
		pod := &s.pods.Items[i]
		node := cmp.Or(nodes[pod.Spec.NodeName], nowhere)
		ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue })
		send(1, pod.Name, pod.Namespace, ownerLinks(pod), pod.Spec.NodeName, strconv.FormatBool(pod.Spec.NodeName != ""), node.Labels[karpv1.LabelNodePool],
			node.Labels[corev1.LabelTopologyZone], node.Labels[corev1.LabelArchStable], node.Labels[karpv1.LabelCapacityType], node.Labels[corev1.LabelInstanceTypeStable],
			string(pod.Status.Phase), strconv.FormatBool(ready), managed(node))
	}
}

// ownerLinks spells each owner as its path in the API.
func ownerLinks(pod metav1.Object) string {
	var links []string
	for _, owner := range pod.GetOwnerReferences() {
		links = append(links, path.Join("/apis", owner.APIVersion, "namespaces", pod.GetNamespace(), strings.ToLower(owner.Kind)+"s", owner.Name))
	}
	return strings.Join(links, ",")
}
