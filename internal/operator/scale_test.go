package operator

import (
	"encoding/json"
	"fmt"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/controller/index"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/plan"
	"tenon.sh/tenon/internal/state"
	"tenon.sh/tenon/internal/taint"
)

const podsPerNode, daemonsPerNode, replicasPerApp = 30, 3, 20

// BenchmarkLargeCluster decodes a cluster into the stores, indexes and state that the controller would have.
// It reports their live heap, and times a snapshot and a plan for ten new pods, each after a pod and a node have changed.
func BenchmarkLargeCluster(b *testing.B) {
	builtIn, err := catalog.Load("")
	if err != nil {
		b.Fatal(err)
	}
	pool := decoded[karpv1.NodePool](b, poolText)
	types, err := builtIn.InstanceTypes(pool.Spec.Template.Spec.NodeClassRef, nil)
	if err != nil {
		b.Fatal(err)
	}
	catalogs := state.Catalogs{pool.Spec.Template.Spec.NodeClassRef: types}
	for _, nodes := range []int{500, 5000} {
		b.Run(fmt.Sprint(nodes, "-nodes"), func(b *testing.B) {
			w := newWatches(b)
			w.deliver(pool)
			w.fill(nodes)
			var memory runtime.MemStats
			w.cluster.Snapshot(catalogs)
			runtime.GC()
			runtime.ReadMemStats(&memory)

			for i := range 10 {
				pod := appPod(b, nodes*podsPerNode+i%2*replicasPerApp+i, "")
				pod.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = resource.MustParse("6")
				pod.Status = corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable}}}
				w.deliver(pod)
			}
			changing, node := appPod(b, 0, "node-0"), decoded[corev1.Node](b, nodeText, 1, fmt.Sprintf(labelsText, 1, 'b'))
			for b.Loop() {
				w.cluster.Forget(changing)
				w.cluster.Observe(changing)
				w.cluster.Observe(node.DeepCopy())
				if decided := plan.Fleet(w.cluster.Snapshot(catalogs).Snapshot, plan.Options{}); len(decided.NewNodes) == 0 || len(decided.Unschedulable) > 0 {
					b.Fatalf("the plan has %d new nodes, and leaves out %d pods", len(decided.NewNodes), len(decided.Unschedulable))
				}
			}
			b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "heap-MiB")
			runtime.KeepAlive(w)
		})
	}
}

// watches does with an object what the informers do.
type watches struct {
	*testing.B
	transform toolscache.TransformFunc
	stores    map[reflect.Type]toolscache.Indexer
	cluster   *state.Cluster
}

func newWatches(b *testing.B) *watches {
	return &watches{b, newTransform(), map[reflect.Type]toolscache.Indexer{}, state.New(taint.Policy{}, ingest.Features{}, clock.RealClock{})}
}

func (w *watches) deliver(object client.Object) {
	kind := reflect.TypeOf(object)
	if w.stores[kind] == nil {
		indexers := toolscache.Indexers{toolscache.NamespaceIndex: toolscache.MetaNamespaceIndexFunc}
		for _, i := range index.All() {
			if reflect.TypeOf(i.Object) == kind {
				indexers[i.Field] = func(item any) (keys []string, _ error) { // As controller-runtime does.
					for _, value := range i.Extract(item.(client.Object)) {
						keys = append(keys, item.(client.Object).GetNamespace()+"/"+value, "__all_namespaces/"+value)
					}
					return keys, nil
				}
			}
		}
		w.stores[kind] = toolscache.NewIndexer(toolscache.MetaNamespaceKeyFunc, indexers)
	}
	if _, err := w.transform(object); err != nil || w.stores[kind].Add(object) != nil {
		w.Fatalf("could not store %s: %v", object.GetName(), err)
	}
	w.cluster.Observe(object)
}

func (w *watches) fill(nodes int) {
	for d := range daemonsPerNode {
		w.deliver(decoded[appsv1.DaemonSet](w.B, `{"metadata":{"namespace":"kube-system","name":"agent-%d"},"spec":{"template":{"spec":{"containers":[{"name":"agent"}]}}}}`, d))
	}
	for n := range nodes {
		labels := fmt.Sprintf(labelsText, n, 'a'+n%3)
		w.deliver(decoded[corev1.Node](w.B, nodeText, n, labels))
		w.deliver(decoded[karpv1.NodeClaim](w.B, claimText, n, labels, strings.Repeat(`"m6i.4xlarge",`, 599)))
		w.deliver(decoded[storagev1.CSINode](w.B, `{"metadata":{"name":"node-%d"},"spec":{"drivers":[{"name":"ebs.csi.aws.com","allocatable":{"count":26}}]}}`, n))
		for d := range daemonsPerNode {
			pod := appPod(w.B, n*daemonsPerNode+d, fmt.Sprint("node-", n))
			pod.Namespace, pod.Labels, pod.Spec.Affinity, pod.Spec.TopologySpreadConstraints = "kube-system", map[string]string{"agent": strconv.Itoa(d)}, nil, nil
			pod.OwnerReferences = []metav1.OwnerReference{{Kind: "DaemonSet", Name: fmt.Sprint("agent-", d), UID: k8stypes.UID(strconv.Itoa(d)), Controller: new(true)}}
			w.deliver(pod)
		}
	}
	for i := range nodes * (podsPerNode - daemonsPerNode) {
		w.deliver(appPod(w.B, i, fmt.Sprint("node-", i%nodes)))
	}
}

// appPod has a sidecar. Every app spreads over zones, and one in five keeps its pods on different hosts.
func appPod(b testing.TB, i int, node string) *corev1.Pod {
	app := i / replicasPerApp
	pod := decoded[corev1.Pod](b, podText, i, app, app%50, node, containerText, statusText)
	if app%5 != 0 {
		pod.Spec.Affinity = nil
	}
	return pod
}

func decoded[T any](b testing.TB, format string, args ...any) *T {
	object := new(T)
	if err := json.Unmarshal(fmt.Appendf(nil, format, args...), object); err != nil {
		b.Fatal(err)
	}
	return object
}

const (
	classText = `"nodeClassRef":{"group":"karpenter.k8s.aws","kind":"EC2NodeClass","name":"default"}`
	poolText  = `{"metadata":{"name":"default"},"spec":{"template":{"spec":{` + classText + `}}},"status":{"conditions":[{"type":"Ready","status":"True"}]}}`
	sizeText  = `{"cpu":"16","memory":"64Gi","pods":"110","ephemeral-storage":"20Gi"}`

	labelsText = `{"kubernetes.io/hostname":"node-%[1]d","topology.kubernetes.io/zone":"us-east-1%[2]c","topology.kubernetes.io/region":"us-east-1","kubernetes.io/os":"linux",
"kubernetes.io/arch":"amd64","node.kubernetes.io/instance-type":"m6i.4xlarge","karpenter.sh/nodepool":"default","karpenter.sh/capacity-type":"on-demand",
"karpenter.sh/registered":"true","karpenter.sh/initialized":"true","karpenter.k8s.aws/ec2nodeclass":"default","karpenter.k8s.aws/instance-category":"m",
"karpenter.k8s.aws/instance-cpu":"16","karpenter.k8s.aws/instance-family":"m6i","karpenter.k8s.aws/instance-generation":"6","karpenter.k8s.aws/instance-memory":"65536",
"karpenter.k8s.aws/instance-size":"4xlarge","karpenter.k8s.aws/instance-hypervisor":"nitro","karpenter.k8s.aws/instance-cpu-manufacturer":"intel"}`
	nodeText = `{"metadata":{"name":"node-%[1]d","labels":%[2]s},"spec":{"providerID":"aws:///i-%[1]d"},"status":{"capacity":` + sizeText + `,"allocatable":` + sizeText + `,
"conditions":[{"type":"MemoryPressure","status":"False"},{"type":"DiskPressure","status":"False"},{"type":"PIDPressure","status":"False"},{"type":"Ready","status":"True"}]}}`
	claimText = `{"metadata":{"name":"default-%[1]d","labels":%[2]s},"spec":{` + classText + `,"requirements":[{"key":"node.kubernetes.io/instance-type","operator":"In","values":[%[3]s"m6i.8xlarge"]}]},
"status":{"providerID":"aws:///i-%[1]d","capacity":` + sizeText + `,"allocatable":` + sizeText + `,
"conditions":[{"type":"Launched","status":"True"},{"type":"Registered","status":"True"},{"type":"Initialized","status":"True"},{"type":"Ready","status":"True"}]}}`

	resourcesText = `"resources":{"requests":{"cpu":"200m","memory":"512Mi"},"limits":{"memory":"1Gi"}}`
	containerText = `"image":"registry.example/shop/app:1.2.3","args":["--listen",":8080"],"env":[{"name":"MODE","value":"production"}],"ports":[{"containerPort":8080}],` + resourcesText
	statusText    = `"ready":true,"allocatedResources":{"cpu":"200m","memory":"512Mi"},` + resourcesText
	podText       = `{"metadata":{"name":"app-%[2]d-7d4b9c6f58-%[1]d","generateName":"app-%[2]d-7d4b9c6f58-","namespace":"team-%[3]d","uid":"0b9d3a6e-52c1-4f7a-9e08-%012[1]d","resourceVersion":"%[1]d",
"labels":{"app":"app-%[2]d","team":"team-%[3]d","version":"v1","pod-template-hash":"7d4b9c6f58"},"annotations":{"prometheus.io/scrape":"true"},
"ownerReferences":[{"apiVersion":"apps/v1","kind":"ReplicaSet","name":"app-%[2]d-7d4b9c6f58","uid":"set-%[2]d","controller":true,"blockOwnerDeletion":true}]},
"spec":{"nodeName":"%[4]s","schedulerName":"default-scheduler","priority":0,"terminationGracePeriodSeconds":30,"containers":[{"name":"app",%[5]s},{"name":"proxy",%[5]s}],
"tolerations":[{"key":"node.kubernetes.io/not-ready","operator":"Exists","effect":"NoExecute","tolerationSeconds":300},{"key":"node.kubernetes.io/unreachable","operator":"Exists","effect":"NoExecute","tolerationSeconds":300}],
"topologySpreadConstraints":[{"maxSkew":1,"topologyKey":"topology.kubernetes.io/zone","whenUnsatisfiable":"DoNotSchedule","labelSelector":{"matchLabels":{"app":"app-%[2]d"}}}],
"affinity":{"podAntiAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":[{"topologyKey":"kubernetes.io/hostname","labelSelector":{"matchLabels":{"app":"app-%[2]d"}}}]}}},
"status":{"phase":"Running","startTime":"2030-01-01T00:00:00Z","conditions":[{"type":"Initialized","status":"True"},{"type":"Ready","status":"True"},{"type":"PodScheduled","status":"True"}],
"containerStatuses":[{"name":"app",%[6]s},{"name":"proxy",%[6]s}]}}`
)
