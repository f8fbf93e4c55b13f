package lifecycle

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
)

// noon returns the time at which the tests of the way out take place, plus an offset.
func noon(offset time.Duration) time.Time {
	return time.Date(2030, time.January, 7, 12, 0, 0, 0, time.UTC).Add(offset) // a Monday
}

type podTrait func(*corev1.Pod)

// podThat returns a ready pod that started an hour before noon.
func podThat(name string, traits ...podTrait) corev1.Pod {
	pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, UID: types.UID(name), Labels: map[string]string{"app": "web"}}}
	started := metav1.NewTime(noon(-time.Hour))
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, StartTime: &started, Conditions: []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: started},
		{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: started},
	}}
	for _, trait := range traits {
		trait(&pod)
	}
	return pod
}

func isDaemon(p *corev1.Pod) {
	p.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "DaemonSet"}}
}
func isStateful(p *corev1.Pod) {
	p.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "StatefulSet"}}
}
func isStatic(p *corev1.Pod) {
	p.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node"}}
}
func isCritical(p *corev1.Pod)  { p.Spec.PriorityClassName = "system-node-critical" }
func hasFinished(p *corev1.Pod) { p.Status.Phase = corev1.PodSucceeded }
func isUnready(p *corev1.Pod)   { p.Status.Conditions[1].Status = corev1.ConditionFalse }
func toleratesAll(p *corev1.Pod) {
	p.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
}

func hasAnnotation(key, value string) podTrait {
	return func(p *corev1.Pod) { metav1.SetMetaDataAnnotation(&p.ObjectMeta, key, value) }
}
func isProtected(value string) podTrait { return hasAnnotation(karpv1.AnnotationDoNotDisrupt, value) }
func hasPriority(value int32) podTrait  { return func(p *corev1.Pod) { p.Spec.Priority = &value } }
func hasGrace(seconds int64) podTrait {
	return func(p *corev1.Pod) { p.Spec.TerminationGracePeriodSeconds = &seconds }
}
func stopsBy(offset time.Duration, grace int64) podTrait {
	return func(p *corev1.Pod) {
		p.DeletionTimestamp, p.DeletionGracePeriodSeconds = new(metav1.NewTime(noon(offset))), &grace
	}
}

func TestNextDrainStep(t *testing.T) {
	type outcome struct {
		Evict, Delete, Tolerating string
		Remaining                 int
		Wake                      time.Time
	}
	app, daemon := podThat("app"), podThat("daemon", isDaemon)
	critical, criticalDaemon := podThat("critical", isCritical), podThat("critical-daemon", isCritical, isDaemon)
	for _, tc := range []struct {
		name     string
		pods     []corev1.Pod
		deadline time.Time
		want     outcome
	}{
		{name: "ordinary pods go first, together, whatever their priority",
			pods: []corev1.Pod{criticalDaemon, critical, daemon, podThat("vip", hasPriority(2e9)), app},
			want: outcome{Evict: "ns/app, ns/vip", Remaining: 5}},
		{name: "then ordinary DaemonSet pods", pods: []corev1.Pod{criticalDaemon, critical, daemon},
			want: outcome{Evict: "ns/daemon", Remaining: 3}},
		{name: "then critical pods", pods: []corev1.Pod{criticalDaemon, critical},
			want: outcome{Evict: "ns/critical", Remaining: 2}},
		{name: "then critical DaemonSet pods", pods: []corev1.Pod{criticalDaemon},
			want: outcome{Evict: "ns/critical-daemon", Remaining: 1}},
		{name: "a terminating pod holds up the next group", pods: []corev1.Pod{daemon, podThat("app", stopsBy(-time.Minute, 30))},
			want: outcome{Remaining: 2, Wake: noon(time.Second)}},
		{name: "tolerating, static, finished and stuck pods are passed over, deadline or not", deadline: noon(0),
			pods: []corev1.Pod{podThat("tolerant", toleratesAll), podThat("static", isStatic), podThat("done", hasFinished),
				podThat("mirror", hasAnnotation(corev1.MirrorPodAnnotationKey, "x")), podThat("stuck", stopsBy(-61*time.Second, 30))},
			want: outcome{Tolerating: "ns/tolerant"}},
		{name: "a protected pod holds up later groups but not its own", pods: []corev1.Pod{podThat("held", isProtected("true")), app, daemon},
			want: outcome{Evict: "ns/app", Remaining: 3}},
		{name: "a duration protects until it runs out", pods: []corev1.Pod{podThat("held", isProtected("1.5h")), podThat("over", isProtected("1h"))},
			want: outcome{Evict: "ns/over", Remaining: 2, Wake: noon(30 * time.Minute)}},
		{name: "a far deadline only sets an alarm", deadline: noon(time.Hour), pods: []corev1.Pod{podThat("held", isProtected("true"), hasGrace(600))},
			want: outcome{Remaining: 1, Wake: noon(50 * time.Minute)}},
		{name: "a near deadline overrides group and protection", deadline: noon(20 * time.Second),
			pods: []corev1.Pod{podThat("quick", hasGrace(5)), podThat("held", isProtected("true"), hasGrace(20)), criticalDaemon},
			want: outcome{Evict: "ns/quick", Delete: "held:20 critical-daemon:20 ", Remaining: 3, Wake: noon(15 * time.Second)}},
		{name: "an endless grace period does not overflow", deadline: noon(time.Hour), pods: []corev1.Pod{podThat("slow", hasGrace(math.MaxInt64))},
			want: outcome{Delete: "slow:3600 ", Remaining: 1}},
		{name: "past the deadline a pod still gets a second", deadline: noon(-time.Hour), pods: []corev1.Pod{app},
			want: outcome{Delete: "app:1 ", Remaining: 1}},
		{name: "a pod that would outlast the deadline is hurried", deadline: noon(time.Minute), pods: []corev1.Pod{podThat("slow", stopsBy(time.Hour, 3600))},
			want: outcome{Delete: "slow:60 ", Remaining: 1, Wake: noon(time.Hour + 61*time.Second)}},
		{name: "but not over and over", deadline: noon(-time.Minute), pods: []corev1.Pod{podThat("slow", stopsBy(time.Second, 1))},
			want: outcome{Remaining: 1, Wake: noon(62 * time.Second)}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			step := NextDrainStep(tc.pods, tc.deadline, noon(0))
			got := outcome{Evict: NamePods(step.Evict), Tolerating: NamePods(step.Tolerating), Remaining: len(step.Remaining), Wake: step.Wake}
			for _, deletion := range step.Delete {
				got.Delete += fmt.Sprintf("%s:%d ", deletion.Pod.Name, deletion.GraceSeconds)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestOnlyVolumesThatCanDetachAreAwaited(t *testing.T) {
	mounts := func(p *corev1.Pod) {
		p.Spec.Volumes = []corev1.Volume{
			{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: p.Name}}},
			{Name: "tmp", VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{}}},
		}
	}
	pods := []corev1.Pod{podThat("drained", mounts), podThat("stays", mounts, toleratesAll), podThat("done", mounts, toleratesAll, hasFinished)}
	if got, want := fmt.Sprint(PinnedVolumeClaims(pods, noon(0))), "[ns/stays ns/stays-tmp]"; got != want {
		t.Errorf("pinned claims are %s, want %s", got, want)
	}
	attachments := make([]storagev1.VolumeAttachment, 3)
	attachments[0].Spec.Source.PersistentVolumeName, attachments[1].Spec.Source.PersistentVolumeName = new("free"), new("pinned")
	if diff := cmp.Diff([]string{"free"}, AwaitedVolumes(attachments, sets.New("pinned"))); diff != "" {
		t.Errorf("awaited volumes (-want +got):\n%s", diff)
	}
}
