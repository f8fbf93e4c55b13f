package ingest

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"tenon.sh/tenon/internal/model"
)

// ParseSchedulerConfig reads the part of kube-scheduler's configuration that Tenon plans with, from YAML or JSON.
func ParseSchedulerConfig(text string) ([]corev1.TopologySpreadConstraint, error) {
	var config struct {
		PodTopologySpread struct {
			DefaultConstraints []corev1.TopologySpreadConstraint `json:"defaultConstraints"`
		} `json:"podTopologySpread"`
	}
	if err := yaml.UnmarshalStrict([]byte(text), &config); err != nil {
		return nil, fmt.Errorf("write the text itself, with only podTopologySpread.defaultConstraints: %w", err)
	}
	constraints := config.PodTopologySpread.DefaultConstraints
	for i, c := range constraints {
		var fault string
		switch {
		case c.LabelSelector != nil || len(c.MatchLabelKeys) > 0:
			fault = "remove labelSelector and matchLabelKeys; a pod's Services and owner give the selector"
		case c.MaxSkew < 1:
			fault = "maxSkew must be 1 or more"
		case len(validation.IsQualifiedName(c.TopologyKey)) > 0:
			fault = "topologyKey must be a label's key, such as " + corev1.LabelTopologyZone
		case c.WhenUnsatisfiable != corev1.DoNotSchedule && c.WhenUnsatisfiable != corev1.ScheduleAnyway:
			fault = "whenUnsatisfiable must be DoNotSchedule or ScheduleAnyway"
		case slices.ContainsFunc(constraints[:i], func(o corev1.TopologySpreadConstraint) bool {
			return o.TopologyKey == c.TopologyKey && o.WhenUnsatisfiable == c.WhenUnsatisfiable
		}):
			fault = "an earlier one has the same topologyKey and whenUnsatisfiable; remove one"
		default:
			continue
		}
		return nil, fmt.Errorf("podTopologySpread.defaultConstraints[%d]: %s", i, fault)
	}
	return constraints, nil
}

// DefaultSpreads converts the constraints, and the selectors that go with them.
func DefaultSpreads(constraints []corev1.TopologySpreadConstraint, extras Extras) model.DefaultSpreads {
	if len(constraints) == 0 {
		return model.DefaultSpreads{}
	}
	d := model.DefaultSpreads{
		Constraints: spreads(&corev1.Pod{Spec: corev1.PodSpec{TopologySpreadConstraints: constraints}}),
		Services:    map[string][]model.Requirements{}, Owners: map[string]map[model.Owner]model.Requirements{},
	}
	for _, service := range All[*corev1.Service](extras) {
		d.Services[service.Namespace] = append(d.Services[service.Namespace], labelSelector(metav1.SetAsLabelSelector(service.Spec.Selector)))
	}
	own := func(kind string, owner metav1.Object, selector *metav1.LabelSelector) {
		if d.Owners[owner.GetNamespace()] == nil {
			d.Owners[owner.GetNamespace()] = map[model.Owner]model.Requirements{}
		}
		d.Owners[owner.GetNamespace()][model.Owner{Kind: kind, Name: owner.GetName()}] = labelSelector(selector)
	}
	for _, o := range All[*appsv1.ReplicaSet](extras) {
		own("ReplicaSet", o, o.Spec.Selector)
	}
	for _, o := range All[*appsv1.StatefulSet](extras) {
		own("StatefulSet", o, o.Spec.Selector)
	}
	for _, o := range All[*corev1.ReplicationController](extras) {
		own("ReplicationController", o, metav1.SetAsLabelSelector(o.Spec.Selector))
	}
	for _, o := range All[*appsv1.Deployment](extras) { // It stands in for the ReplicaSet of pods that are yet to be made.
		own("Deployment", o, o.Spec.Selector)
	}
	return d
}
