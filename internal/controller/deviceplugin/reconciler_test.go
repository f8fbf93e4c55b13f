package deviceplugin_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	controller "tenon.sh/tenon/internal/controller/deviceplugin"
	"tenon.sh/tenon/internal/deviceplugin"
)

// inBothModes runs a test on a plugin that serves the pool "gpu", which is tainted old:NoSchedule.
func inBothModes(t *testing.T, test func(w *world, set *appsv1.DaemonSet, pool *karpv1.NodePool)) {
	for mode, firstWrite := range map[controller.Mode]string{controller.Manage: "create", controller.Tolerate: "patch"} {
		t.Run(string(mode), func(t *testing.T) {
			w, set := newWorld(t, mode), managed()
			if mode == controller.Tolerate {
				set = w.install("theirs")
			}
			w.addPool("cpu", "a", "cpu", "web:NoSchedule")
			w.expect()
			pool := w.addPool("gpu", "a", "gpu", "old:NoSchedule")
			w.expect(firstWrite)
			w.expectKeys(set, "old")
			test(w, set, pool)
		})
	}
}

func TestOffWritesNothing(t *testing.T) {
	w := newWorld(t, controller.Off)
	w.install("theirs")
	w.addPool("gpu", "a", "gpu", "old:NoSchedule")
	w.expect()
}

func TestAnOldTaintIsToleratedUntilItsLastNodeHasGone(t *testing.T) {
	inBothModes(t, func(w *world, set *appsv1.DaemonSet, pool *karpv1.NodePool) {
		claim, node := w.launch("first", pool)
		w.expect()
		w.retaint(pool, "recent=1:NoExecute")
		w.expect("patch")
		w.expectKeys(set, "old", "recent")
		w.Delete(claim)
		w.expect()
		w.Delete(node)
		w.expect("patch")
		w.expectKeys(set, "recent")
	})
}

func TestANodeOutlivesItsPoolAndClass(t *testing.T) {
	inBothModes(t, func(w *world, _ *appsv1.DaemonSet, pool *karpv1.NodePool) {
		w.launch("first", pool)
		w.Delete(pool)
		w.expect()
		w.broken["a"] = cloud.ErrClassNotReady
		w.expect()
	})
}

func TestWhatChangesNothingRestartsNothing(t *testing.T) {
	inBothModes(t, func(w *world, _ *appsv1.DaemonSet, pool *karpv1.NodePool) {
		_, node := w.launch("first", pool)
		w.Update(node, func() { node.Spec.Taints = w.taints("old:NoSchedule,by-hand:NoSchedule") })
		w.addPool("twin", "a", "gpu", "old:NoSchedule")
		w.launch("second", w.addPool("batch", "b", "cpu", "batch:NoSchedule"))
		w.expect()
	})
}

func TestAStaleCacheStrandsNoNode(t *testing.T) {
	inBothModes(t, func(w *world, _ *appsv1.DaemonSet, pool *karpv1.NodePool) {
		w.Freeze(&karpv1.NodeClaimList{})
		w.Freeze(&corev1.NodeList{})
		w.launch("first", pool)
		w.Delete(pool)
		w.expect()
	})
}

func TestAnUnreadCatalogTakesNothingAwayAndHoldsNothingUp(t *testing.T) {
	inBothModes(t, func(w *world, set *appsv1.DaemonSet, _ *karpv1.NodePool) {
		w.broken["a"] = cloud.ErrClassNotReady
		w.expect()
		w.broken["a"] = errors.New("throttled")
		w.addPool("other", "b", "gpu", "recent:NoSchedule")
		if err := w.pass(); !errors.Is(err, w.broken["a"]) {
			w.t.Errorf("the pass returned %v, want the catalog's error", err)
		}
		w.expectKeys(set, "old", "recent")
		clear(w.broken)
		w.expect()
	})
}

func TestManageRepairsAndRemoves(t *testing.T) {
	w, set := newWorld(t, controller.Manage), managed()
	pool := w.addPool("gpu", "a", "gpu", "old:NoSchedule")
	w.expect("create")
	spec := &set.Spec.Template.Spec
	w.Update(set, func() {
		set.Spec.Template.Annotations = map[string]string{"kubectl.kubernetes.io/restartedAt": "now"}
		spec.DNSPolicy, spec.Containers[0].ImagePullPolicy = corev1.DNSClusterFirst, corev1.PullIfNotPresent
		spec.Volumes[0].HostPath.Type = new(corev1.HostPathUnset)
	})
	w.expect()
	for _, damage := range []func(){
		func() { spec.Tolerations = nil },
		func() { spec.Affinity = nil },
		func() { spec.NodeSelector = map[string]string{"no": "where"} },
		func() { spec.Containers[0].Name, spec.Containers[0].Image = "main", "pause" },
		func() { w.options.Image = "example.com/plugin:2" },
	} {
		w.Update(set, damage)
		w.expect("patch")
	}
	if got := w.read(set).Spec.Template.Spec.Containers[0].Image; got != w.options.Image {
		t.Errorf("the image is %s", got)
	}
	w.Delete(set)
	w.expect("create")
	w.Delete(pool)
	w.expect("delete")
}

func TestManageFollowsAClassToBottlerocket(t *testing.T) {
	w := newWorld(t, controller.Manage)
	pool := w.addPool("gpu", "a", "gpu", "")
	claim, before := w.launch("before", pool)
	w.expect("create")
	w.bundled = true
	_, after := w.launch("after", pool)
	w.expect("patch")
	if !w.selects(before) || w.selects(after) {
		t.Errorf("selects the old node: %v, the Bottlerocket one: %v", w.selects(before), w.selects(after))
	}
	w.Delete(claim)
	w.Delete(before)
	w.expect("delete")
}

func TestManageTakesOverOnlyWhenAsked(t *testing.T) {
	w := newWorld(t, controller.Manage)
	set := w.install(managed().Name, "theirs")
	w.expect()
	w.addPool("gpu", "a", "gpu", "old:NoSchedule")
	w.expect()
	w.expectEvent("DevicePluginNotManaged")

	unmanaged := &corev1.Node{}
	unmanaged.Name, unmanaged.Labels = "unmanaged", map[string]string{corev1.LabelHostname: "unmanaged"}
	unmanaged.Spec.Taints, unmanaged.Status.Capacity = w.taints("theirs:NoSchedule"), w.instanceType("gpu").Capacity.List()
	w.Create(unmanaged)
	w.Update(set, func() { set.Annotations = map[string]string{deviceplugin.AnnotationManaged: "true"} })
	w.expect("patch")
	w.expectKeys(set, "old", "theirs")
	if !w.selects(unmanaged) {
		t.Error("a node that had the plugin lost it")
	}
}

func TestManageSaysWhenItDoublesAPlugin(t *testing.T) {
	w := newWorld(t, controller.Manage)
	w.install("theirs")
	pool := w.addPool("gpu", "a", "gpu", "old:NoSchedule")
	w.expect("create")
	if len(w.Events) > 0 {
		t.Errorf("the taint keeps the other plugin off, yet: %q", w.Events)
	}
	w.retaint(pool, "")
	w.expect("patch")
	w.expectEvent("theirs DevicePluginDuplicated")
}

func TestTolerateRemovesOnlyWhatItAdded(t *testing.T) {
	w := newWorld(t, controller.Tolerate)
	set := w.install("theirs", "own")
	pool := w.addPool("gpu", "a", "gpu", "own:NoSchedule,old:NoSchedule")
	w.Update(pool, func() { pool.Spec.Template.Spec.StartupTaints = w.taints("starting:NoExecute") })
	w.expect("patch")
	w.expectKeys(set, "own", "old", "starting")

	// The owner comes to want one of them too.
	spec := &set.Spec.Template.Spec
	w.Update(set, func() { spec.Tolerations = append(spec.Tolerations, spec.Tolerations[1]) })
	w.expect()
	w.Delete(pool)
	w.expect("patch")
	w.expectKeys(set, "own", "old")
	if diff := cmp.Diff(map[string]string(nil), w.read(set).Annotations); diff != "" {
		t.Errorf("annotations (-want +got):\n%s", diff)
	}
}

func TestTolerateKeepsPluginsApart(t *testing.T) {
	w := newWorld(t, controller.Tolerate)
	first, second := w.install("first", "one"), w.install("second")
	w.Update(second, func() { second.Spec.Template.Spec.NodeSelector = map[string]string{karpv1.LabelNodePool: "two"} })
	w.addPool("one", "a", "gpu", "one:NoSchedule")
	w.expect()
	w.Update(first, func() { first.Spec.Template.Spec.NodeSelector = map[string]string{"team": "none"} })
	w.addPool("two", "a", "gpu", "two:NoSchedule")
	w.expect("patch")
	w.expectKeys(second, "two")

	// A plugin that reaches a pool as it was written has that pool to itself.
	w.install("third", "three")
	w.install("fourth", "one", "two")
	w.addPool("three", "a", "gpu", "three:NoSchedule")
	w.expect()
}

func TestTolerateRemovesNothingOnAnUnreadableRecord(t *testing.T) {
	w := newWorld(t, controller.Tolerate)
	set := w.install("theirs", "own")
	w.Update(set, func() { set.Annotations = map[string]string{deviceplugin.AnnotationAddedTolerations: "own"} })
	w.expect()
	w.expectEvent("InvalidAnnotation")
}

func TestAUserDataTaintIsToleratedUntilItsLastNodeHasGone(t *testing.T) {
	inBothModes(t, func(w *world, set *appsv1.DaemonSet, pool *karpv1.NodePool) {
		w.userDataTaints = w.taints("own:NoSchedule")
		w.expect("patch")
		w.expectKeys(set, "old", "own")
		claim, node := w.launch("first", pool)
		w.userDataTaints = nil
		w.expect()
		w.Delete(claim)
		w.Delete(node)
		w.expect("patch")
		w.expectKeys(set, "old")
	})
}

func TestManageListsOldNodesUntilTheLastHasGone(t *testing.T) {
	for _, wasBundled := range []bool{true, false} {
		w := newWorld(t, controller.Manage)
		w.bundled = wasBundled
		pool := w.addPool("gpu", "a", "gpu", "")
		old := map[string]func(){}
		for _, name := range []string{"first", "second", "third"} {
			claim, node := w.launch(name, pool)
			old[name] = func() { w.Delete(claim); w.Delete(node) }
		}
		_, last := w.launch("last", pool)
		w.bundled = !wasBundled
		_, recent := w.launch("recent", pool)
		w.expect("create")
		if w.selects(last) == wasBundled || w.selects(recent) != wasBundled {
			t.Errorf("from Bottlerocket: %v; selects the old node: %v, the new one: %v", wasBundled, w.selects(last), w.selects(recent))
		}
		for _, remove := range old {
			remove()
			w.expect()
		}
		w.broken["a"] = cloud.ErrClassNotReady
		w.expect()
		clear(w.broken)

		_, namesake := w.launch("first", pool)
		w.expect("patch")
		if w.selects(namesake) != wasBundled {
			t.Errorf("from Bottlerocket: %v; a new node is taken for the departed one of its name", wasBundled)
		}
		w.Delete(&karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: "last"}})
		w.Delete(last)
		w.expect(map[bool]string{true: "patch", false: "delete"}[wasBundled])
	}
}
