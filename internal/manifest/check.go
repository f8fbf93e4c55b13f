package manifest

import (
	"maps"
	"slices"
	"strings"

	"github.com/robfig/cron/v3"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// check makes those of the API server's checks that a plan depends on.
func check(object client.Object, f *findings) {
	spec := field.NewPath("spec")
	switch o := object.(type) {
	case *corev1.Pod:
		f.podSpec(&o.Spec, spec)
	case *appsv1.Deployment:
		f.count(o.Spec.Replicas, spec.Child("replicas"))
		f.workload(o.Spec.Selector, &o.Spec.Template, spec)
	case *appsv1.ReplicaSet:
		f.count(o.Spec.Replicas, spec.Child("replicas"))
		f.workload(o.Spec.Selector, &o.Spec.Template, spec)
	case *appsv1.StatefulSet:
		f.count(o.Spec.Replicas, spec.Child("replicas"))
		if o.Spec.Ordinals != nil {
			f.count(&o.Spec.Ordinals.Start, spec.Child("ordinals", "start"))
		}
		f.workload(o.Spec.Selector, &o.Spec.Template, spec)
	case *appsv1.DaemonSet:
		f.workload(o.Spec.Selector, &o.Spec.Template, spec)
	case *batchv1.Job:
		f.job(&o.Spec, spec)
	case *batchv1.CronJob:
		f.job(&o.Spec.JobTemplate.Spec, spec.Child("jobTemplate", "spec"))
	case *policyv1.PodDisruptionBudget:
		f.selector(o.Spec.Selector, spec.Child("selector"))
	case *corev1.Node:
		f.amounts(o.Status.Capacity, field.NewPath("status", "capacity"))
		f.amounts(o.Status.Allocatable, field.NewPath("status", "allocatable"))
		for i, taint := range o.Spec.Taints {
			f.effect(taint.Effect, spec.Child("taints").Index(i).Child("effect"))
		}
	case *karpv1.NodeClaim:
		f.amounts(o.Status.Capacity, field.NewPath("status", "capacity"))
		f.amounts(o.Status.Allocatable, field.NewPath("status", "allocatable"))
	case *karpv1.NodePool:
		f.amounts(o.Spec.Limits, spec.Child("limits"))
		f.schedules(o.Spec.Disruption.Budgets, spec.Child("disruption", "budgets"))
	}
}

func (f *findings) job(job *batchv1.JobSpec, spec *field.Path) {
	f.count(job.Parallelism, spec.Child("parallelism"))
	f.count(job.Completions, spec.Child("completions"))
	f.workload(job.Selector, &job.Template, spec)
}

func (f *findings) workload(selector *metav1.LabelSelector, template *corev1.PodTemplateSpec, spec *field.Path) {
	f.selector(selector, spec.Child("selector"))
	f.refuseAll(metavalidation.ValidateLabels(template.Labels, spec.Child("template", "metadata", "labels")))
	f.podSpec(&template.Spec, spec.Child("template", "spec"))
}

func (f *findings) count(count *int32, path *field.Path) {
	if count != nil && *count < 0 {
		f.refuse(path, "%d is negative; write 0 or more", *count)
	}
}

func (f *findings) selector(selector *metav1.LabelSelector, path *field.Path) {
	f.refuseAll(metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, path))
}

func (f *findings) amounts(list corev1.ResourceList, path *field.Path) {
	for _, name := range slices.Sorted(maps.Keys(list)) {
		amount := list[name]
		inBytes := name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage
		if amount.Sign() < 0 {
			f.refuse(path.Child(string(name)), "%s is negative; write 0 or more", amount.String())
		} else if inBytes && amount.Sign() > 0 && amount.CmpInt64(1<<16) < 0 {
			f.remark(path.Child(string(name)), "%s is only %g bytes; for mebibytes write Mi", amount.String(), amount.AsApproximateFloat64())
		}
	}
}

// schedules only remarks, since a cluster admits the pool too.
func (f *findings) schedules(budgets []karpv1.Budget, path *field.Path) {
	for i, budget := range budgets {
		if budget.Schedule == "" {
			continue
		}
		// The parser panics on a time zone that no plain space follows.
		schedule := strings.Join(strings.Fields(budget.Schedule), " ")
		if _, err := cron.ParseStandard(schedule); err != nil {
			f.remark(path.Index(i).Child("schedule"), "not a cron schedule, so the pool's nodes would never be disrupted: %v", err)
		}
	}
}

func (f *findings) effect(effect corev1.TaintEffect, path *field.Path) {
	oneOf(f, effect, path, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
}

// oneOf refuses a value that is not among those allowed, and reports whether it is.
func oneOf[T ~string](f *findings, value T, path *field.Path, allowed ...T) bool {
	if slices.Contains(allowed, value) {
		return true
	}
	names := make([]string, len(allowed))
	for i, name := range allowed {
		names[i] = string(name)
	}
	problem := "missing"
	if value != "" {
		problem = quote(string(value)) + " is not valid"
	}
	f.refuse(path, "%s; write one of %s", problem, strings.Join(names, ", "))
	return false
}
