package manifest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/model"
)

// demand is the pods that one controller has yet to create.
type demand struct {
	*Document
	template *corev1.PodTemplateSpec
	missing  int
	// field is where the number of pods is written.
	field string
	// first is the number in the first pod's name.
	first int
}

// addWorkloads adds the pods that controllers want beyond those in the input.
func (in *Input) addWorkloads(maxPods int) error {
	controllers := make(map[identity]*Document, len(in.Documents))
	for _, d := range in.Documents {
		if d.Object != nil {
			controllers[d.identity()] = d
		}
	}
	in.dropOutdatedPods(controllers)
	demands := in.demands(controllers)
	total := len(in.Objects.Pods)
	if total > maxPods {
		return fmt.Errorf("the input has %d pods, over the limit of %d; plan a part at a time", total, maxPods)
	}
	for _, d := range demands {
		if total += d.missing; total > maxPods {
			return d.errorAt(finding{d.field, fmt.Sprintf("brings the input to %d pods, over the limit of %d; plan fewer at a time", total, maxPods)})
		}
	}

	taken := make(map[types.NamespacedName]bool, total)
	for _, pod := range in.Objects.Pods {
		taken[types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}] = true
	}
	in.Objects.Workloads = make([]ingest.Workload, len(demands))
	// StatefulSets choose first, as only their pods' names are the real ones.
	for _, stateful := range []bool{true, false} {
		for i, d := range demands {
			if (d.Kind == "StatefulSet") == stateful {
				in.Objects.Workloads[i] = d.workload(taken)
			}
		}
	}
	in.fillPriorities()
	return nil
}

// workload gives the missing pods names that are not taken, and takes those.
func (d demand) workload(taken map[types.NamespacedName]bool) ingest.Workload {
	w := ingest.Workload{Namespace: d.Namespace, Owner: model.Owner{Kind: d.Kind, Name: d.Name}, Template: d.template, PodNames: d.takeNames(taken)}
	if set, ok := d.Object.(*appsv1.StatefulSet); ok {
		w.ClaimTemplates = set.Spec.VolumeClaimTemplates
	}
	return w
}

func (d demand) takeNames(taken map[types.NamespacedName]bool) []string {
	names := make([]string, 0, d.missing)
	for n := d.first; len(names) < d.missing; n++ {
		if name := (types.NamespacedName{Namespace: d.Namespace, Name: d.Name + "-" + strconv.Itoa(n)}); !taken[name] {
			taken[name] = true
			names = append(names, name.Name)
		}
	}
	return names
}

func (in *Input) demands(controllers map[identity]*Document) []demand {
	present := map[identity]int{}
	for _, pod := range in.Objects.Pods {
		if owner, ok := controllerOf(pod, controllers); ok && fillsReplica(pod, owner.kind) {
			present[owner]++
		}
	}
	var demands []demand
	for _, document := range in.Documents {
		if document.Object == nil || document.Captured || document.Object.GetDeletionTimestamp() != nil {
			continue
		}
		d := demand{Document: document, field: "spec.replicas"}
		var wanted int32
		switch o := document.Object.(type) {
		case *appsv1.Deployment:
			d.template, wanted = &o.Spec.Template, ptr.Deref(o.Spec.Replicas, 1)
		case *appsv1.ReplicaSet:
			if owner, ok := ownerOf(o); !ok || owner.kind != "Deployment" || controllers[owner] == nil {
				d.template, wanted = &o.Spec.Template, ptr.Deref(o.Spec.Replicas, 1)
			}
		case *appsv1.StatefulSet:
			d.template, wanted = &o.Spec.Template, ptr.Deref(o.Spec.Replicas, 1)
			d.first = int(ptr.Deref(o.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
		case *batchv1.Job:
			d.template, wanted, d.field = jobTemplate(o), jobPods(o), "spec.parallelism"
		}
		if d.missing = int(wanted) - present[document.identity()]; d.missing > 0 {
			demands = append(demands, d)
		}
	}
	return demands
}

// ownerOf goes by name and not UID, so that an edited workload keeps the pods of a dump.
func ownerOf(object metav1.Object) (identity, bool) {
	owners := object.GetOwnerReferences()
	if len(owners) == 0 {
		return identity{}, false
	}
	owner := ptr.Deref(metav1.GetControllerOfNoCopy(object), owners[0])
	return identity{owner.Kind, object.GetNamespace(), owner.Name}, true
}

// controllerOf returns the workload whose replicas a pod counts towards.
func controllerOf(pod *corev1.Pod, controllers map[identity]*Document) (identity, bool) {
	owner, ok := ownerOf(pod)
	if !ok {
		// A StatefulSet adopts a pod that has one of its names.
		set := identity{"StatefulSet", pod.Namespace, withoutSuffix(pod.Name)}
		_, err := strconv.Atoi(strings.TrimPrefix(pod.Name, set.name+"-"))
		return set, err == nil
	}
	if owner.kind != "ReplicaSet" {
		return owner, true
	}
	// A dump may lack the ReplicaSet, whose name is its Deployment's and a hash.
	deployment := identity{"Deployment", pod.Namespace, withoutSuffix(owner.name)}
	if set := controllers[owner]; set != nil {
		deployment, _ = ownerOf(set.Object)
	}
	if deployment.kind == "Deployment" && controllers[deployment] != nil {
		return deployment, true
	}
	return owner, true
}

func withoutSuffix(name string) string { return name[:max(0, strings.LastIndexByte(name, '-'))] }

// fillsReplica reports whether a pod keeps its controller from creating another.
func fillsReplica(pod *corev1.Pod, controllerKind string) bool {
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return false
	}
	// A StatefulSet waits for the name to be free.
	return pod.DeletionTimestamp == nil || controllerKind == "StatefulSet"
}

// JobEnded reports whether a Job will make no more pods.
func JobEnded(job *batchv1.Job) bool {
	return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Status == corev1.ConditionTrue && slices.Contains([]batchv1.JobConditionType{
			batchv1.JobComplete, batchv1.JobFailed, batchv1.JobSuccessCriteriaMet, batchv1.JobFailureTarget,
		}, c.Type)
	})
}

// jobPods returns the number of pods that a Job runs at once from now on.
func jobPods(job *batchv1.Job) int32 {
	parallelism := ptr.Deref(job.Spec.Parallelism, 1)
	switch {
	case JobEnded(job) || ptr.Deref(job.Spec.Suspend, false):
		return 0
	case job.Spec.Completions != nil:
		return min(parallelism, *job.Spec.Completions-job.Status.Succeeded)
	case job.Status.Succeeded > 0:
		return 0 // a work queue starts no more pods after the first success
	default:
		return parallelism
	}
}

// jobTemplate adds the labels that the API server would, which spreads often select on.
func jobTemplate(job *batchv1.Job) *corev1.PodTemplateSpec {
	template := job.Spec.Template
	if !ptr.Deref(job.Spec.ManualSelector, false) {
		template.Labels = labels.Merge(labels.Set{batchv1.JobNameLabel: job.Name, "job-name": job.Name}, template.Labels)
	}
	return &template
}
