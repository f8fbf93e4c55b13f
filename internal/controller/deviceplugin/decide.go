package deviceplugin

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tenon.sh/tenon/internal/deviceplugin"
	"tenon.sh/tenon/internal/taint"
)

// A change creates a DaemonSet if from is nil, and deletes it if to is nil.
type change struct{ from, to *appsv1.DaemonSet }

type warning struct {
	about           *appsv1.DaemonSet
	reason, message string
}

type decision struct {
	changes  []change
	warnings []warning
}

func (d *decision) warn(about *appsv1.DaemonSet, reason, format string, args ...any) {
	d.warnings = append(d.warnings, warning{about, reason, fmt.Sprintf(format, args...)})
}

func decide(seen view, options Options, reservations bool) decision {
	if options.Mode == Manage {
		return manage(seen, options.Image, reservations)
	}
	return tolerate(seen)
}

func tolerate(seen view) (d decision) {
	for _, plugin := range seen.plugins {
		if _, err := deviceplugin.AddedTolerations(plugin.DaemonSet); err != nil {
			d.warn(plugin.DaemonSet, "InvalidAnnotation", "On DaemonSet %s, %v", nameOf(plugin.DaemonSet), err)
		}
		if changed := deviceplugin.Tolerate(plugin, seen.plugins, seen.needs); changed != nil {
			d.changes = append(d.changes, change{plugin.DaemonSet, changed})
		}
	}
	return d
}

func manage(seen view, image string, reservations bool) (d decision) {
	current := seen.namesake
	if current != nil && current.DeletionTimestamp != nil {
		return d
	}
	if current != nil && current.Annotations[deviceplugin.AnnotationManaged] != "true" {
		if len(deviceplugin.GroupsFor(seen.needs, nil, seen.hosts)) > 0 {
			d.warn(current.DaemonSet, "DevicePluginNotManaged",
				"DaemonSet %s is not Tenon's and is left as it is; use --nvidia-device-plugin=tolerate, delete it, or hand it over with the annotation %s=true",
				nameOf(current.DaemonSet), deviceplugin.AnnotationManaged)
		}
		return d
	}

	groups := deviceplugin.GroupsFor(seen.needs, current, seen.hosts)
	wanted := deviceplugin.DaemonSet(groups, image)
	if reservations {
		spec := &wanted.Spec.Template.Spec
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{
			Key:      taint.KeyReserved,
			Operator: corev1.TolerationOpExists,
			Effect:   corev1.TaintEffectNoSchedule,
		})
	}
	metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, deviceplugin.AnnotationManaged, "true")
	switch {
	case len(groups) == 0 && current == nil:
	case len(groups) == 0:
		d.changes = []change{{from: current.DaemonSet}}
	case current == nil:
		d.changes = []change{{to: wanted}}
	default:
		if repaired := deviceplugin.Repair(current.DaemonSet, wanted); repaired != nil {
			d.changes = []change{{current.DaemonSet, repaired}}
		}
	}
	for _, other := range seen.plugins {
		if nameOf(other.DaemonSet) != nameOf(wanted) && deviceplugin.Overlaps(other, seen.needs) {
			d.warn(other.DaemonSet, "DevicePluginDuplicated",
				"DaemonSet %s may run a second NVIDIA device plugin beside Tenon's; remove it, or use --nvidia-device-plugin=tolerate", nameOf(other.DaemonSet))
		}
	}
	return d
}
