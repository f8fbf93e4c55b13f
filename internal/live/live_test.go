package live

import (
	"context"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/api"
)

// pagedPods serves that many pods, in pages if it is given a limit.
type pagedPods struct {
	client.Client
	pods, requests int
}

func (*pagedPods) Scheme() *runtime.Scheme { return api.NewScheme() }

func (p *pagedPods) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	p.requests++
	page, pods := new(client.ListOptions).ApplyOptions(options), list.(*corev1.PodList)
	first, _ := strconv.Atoi(page.Continue) // The first page has no token.
	for i := first; i < p.pods; i++ {
		if page.Limit > 0 && int64(len(pods.Items)) == page.Limit {
			pods.Continue = strconv.Itoa(i)
			break
		}
		pods.Items = append(pods.Items, corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: strconv.Itoa(i)}})
	}
	return nil
}

func TestAServerIsReadInPagesAndWatchesAtOnce(t *testing.T) {
	for watched, requests := range map[bool]int{false: 3, true: 1} {
		server := &pagedPods{pods: 2*pageSize + 1}
		c := &Cluster{Client: server, kinds: []kind{{corev1.SchemeGroupVersion.WithKind("Pod"), false}}, watched: watched}
		objects, err := c.Objects(t.Context())
		if err != nil || len(objects) != server.pods || server.requests != requests {
			t.Errorf("watched %t: %d pods in %d requests (%v), want %d in %d", watched, len(objects), server.requests, err, server.pods, requests)
		}
	}
}
