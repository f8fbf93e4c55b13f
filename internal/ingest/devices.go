package ingest

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/internal/dra"
	"tenon.sh/tenon/internal/model"
)

// Devices converts the objects of dynamic resource allocation.
func Devices(extras Extras, nodes []*corev1.Node, meter *dra.Meter) *model.Devices {
	claims, templates := All[*resourcev1.ResourceClaim](extras), All[*resourcev1.ResourceClaimTemplate](extras)
	// A claim that was made for one pod goes with it, and its template stands for the next.
	named := slices.DeleteFunc(slices.Clone(claims), func(claim *resourcev1.ResourceClaim) bool {
		return claim.DeletionTimestamp != nil || claim.Annotations[resourcev1.PodResourceClaimAnnotation] != ""
	})
	var requests []dra.Request
	for _, template := range templates {
		requests = append(requests, dra.Request{Name: "ResourceClaimTemplate " + client.ObjectKeyFromObject(template).String(), Spec: template.Spec.Spec.Devices})
	}
	for _, claim := range named {
		requests = append(requests, dra.Request{Name: "ResourceClaim " + client.ObjectKeyFromObject(claim).String(), Spec: claim.Spec.Devices})
	}
	demands, rooms := meter.Measure(dra.Inventory{
		Nodes: nodes, Claims: claims, Classes: All[*resourcev1.DeviceClass](extras), Slices: All[*resourcev1.ResourceSlice](extras),
	}, requests)

	devices := &model.Devices{
		Templates:   map[types.NamespacedName]model.DeviceNeed{},
		Claims:      map[types.NamespacedName]model.DeviceNeed{},
		Granted:     map[types.UID]model.NodeTerms{},
		DeviceRooms: rooms,
	}
	for _, claim := range claims {
		if owner := metav1.GetControllerOfNoCopy(claim); owner != nil && owner.Kind == "Pod" && claim.Status.Allocation != nil {
			devices.Granted[owner.UID] = devices.Granted[owner.UID].And(nodeTerms(claim.Status.Allocation.NodeSelector))
		}
	}
	for i, template := range templates {
		devices.Templates[client.ObjectKeyFromObject(template)] = model.DeviceNeed{DeviceDemand: demands[i]}
	}
	for i, claim := range named {
		devices.Claims[client.ObjectKeyFromObject(claim)] = needOf(claim, demands[len(templates)+i])
	}
	return devices
}

func needOf(claim *resourcev1.ResourceClaim, demand model.DeviceDemand) model.DeviceNeed {
	need := model.DeviceNeed{DeviceDemand: demand, Allocated: claim.Status.Allocation != nil}
	if need.Allocated {
		need.Terms = nodeTerms(claim.Status.Allocation.NodeSelector)
	}
	if users := claim.Status.ReservedFor; len(users) == 1 {
		need.Holder = users[0].UID
	}
	return need
}

func deviceClaims(spec *corev1.PodSpec) (claims []model.DeviceClaim) {
	for _, claim := range spec.ResourceClaims {
		claims = append(claims, model.DeviceClaim{Claim: ptr.Deref(claim.ResourceClaimName, ""), Template: ptr.Deref(claim.ResourceClaimTemplateName, "")})
	}
	return claims
}
