package ingest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"

	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// shapeOf extracts all that decides where a pod can run. Its ID is left to seal.
func shapeOf(pod *corev1.Pod) *model.Shape {
	spec := &pod.Spec
	shape := &model.Shape{
		Namespace:      pod.Namespace,
		Labels:         pod.Labels,
		Requests:       Requests(pod),
		NodeTerms:      requiredNodeTerms(spec),
		PreferredNodes: preferredNodeTerms(spec),
		HostPorts:      hostPorts(spec),
		Spreads:        spreads(pod),
	}
	shape.Tolerations, _ = taint.SplitPasses(spec.Tolerations)
	shape.Affinity, shape.AntiAffinity = podTerms(pod)
	if spec.Priority != nil {
		shape.Priority = *spec.Priority
	}
	if shape.DeviceClaims = deviceClaims(spec); len(shape.DeviceClaims) > 0 {
		shape.Unsupported = model.NoDevices
	}
	return shape
}

// Requests are what kube-scheduler counts for a pod, one of the resource "pods" included.
// While the pod is being resized, they go by its status as well as its spec.
func Requests(pod *corev1.Pod) model.Resources {
	requests := model.ResourcesOf(resource.PodRequests(pod, resource.PodResourcesOptions{UseStatusResources: true}))
	requests[corev1.ResourcePods] = 1
	return requests
}

// seal gives a finished shape its ID.
func seal(shape *model.Shape) *model.Shape {
	encoded, err := json.Marshal(shape)
	if err != nil {
		panic(fmt.Sprintf("a shape holds only strings and numbers, yet: %v", err))
	}
	digest := sha256.Sum256(encoded)
	shape.ID = hex.EncodeToString(digest[:8])
	return shape
}

// hostPorts covers the containers that keep running: the ordinary ones and sidecars.
func hostPorts(spec *corev1.PodSpec) []model.HostPort {
	var ports []model.HostPort
	collect := func(container *corev1.Container) {
		for _, port := range container.Ports {
			bound := model.HostPort{Protocol: port.Protocol, IP: port.HostIP, Port: port.HostPort}
			if spec.HostNetwork && bound.Port == 0 {
				bound.Port = port.ContainerPort
			}
			if bound.Protocol == "" {
				bound.Protocol = corev1.ProtocolTCP
			}
			if bound.IP == "0.0.0.0" {
				bound.IP = ""
			}
			if bound.Port > 0 && !slices.Contains(ports, bound) {
				ports = append(ports, bound)
			}
		}
	}
	for i := range spec.InitContainers {
		if policy := spec.InitContainers[i].RestartPolicy; policy != nil && *policy == corev1.ContainerRestartPolicyAlways {
			collect(&spec.InitContainers[i])
		}
	}
	for i := range spec.Containers {
		collect(&spec.Containers[i])
	}
	return ports
}
