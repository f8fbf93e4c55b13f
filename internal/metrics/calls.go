package metrics

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/model"
)

// calls are those to the cloud and to the API server.
type calls struct {
	cloudTime, requestTime *prometheus.HistogramVec
	cloudErrors, requests  *prometheus.CounterVec
}

func (m *Metrics) declareCalls() {
	m.calls = calls{
		cloudTime:   m.histogram("karpenter_cloudprovider_duration_seconds", "Time of a call to the cloud provider.", "controller", "method", "provider"),
		cloudErrors: m.counter("karpenter_cloudprovider_errors_total", "Calls to the cloud provider that failed.", "controller", "method", "provider", "error"),
		requests:    m.counter("client_go_request_total", "Requests to the API server.", "code", "method"),
		requestTime: m.histogram("client_go_request_duration_seconds", "Time until the API server began to answer.", "verb", "group", "version", "kind", "subresource"),
	}
}

// Transport measures the requests to the API server.
func (m *Metrics) Transport(next http.RoundTripper) http.RoundTripper {
	return timedTransport{m, next, &request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}}
}

type timedTransport struct {
	metrics *Metrics
	next    http.RoundTripper
	paths   *request.RequestInfoFactory
}

func (t timedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	start, code := time.Now(), "<error>"
	response, err := t.next.RoundTrip(r)
	if err == nil {
		code = strconv.Itoa(response.StatusCode)
	}
	t.metrics.requests.WithLabelValues(code, r.Method).Inc()
	if info, failure := t.paths.NewRequestInfo(r); failure == nil && info.IsResourceRequest {
		t.metrics.requestTime.WithLabelValues(strings.ToUpper(info.Verb), info.APIGroup, info.APIVersion, info.Resource, info.Subresource).Observe(time.Since(start).Seconds())
	}
	return response, err
}

// Provider measures one controller's calls to a cloud, under the names of Karpenter's methods.
func (m *Metrics) Provider(inner cloud.Provider, cloudName, controller string) cloud.Provider {
	if m == nil {
		return inner
	}
	return timedProvider{inner, m, cloudName, controller}
}

type timedProvider struct {
	cloud.Provider
	metrics          *Metrics
	name, controller string
}

func (p timedProvider) note(method string, start time.Time, err *error) {
	p.metrics.cloudTime.WithLabelValues(p.controller, method, p.name).Observe(time.Since(start).Seconds())
	kind := ""
	switch _, busy := errors.AsType[*cloud.BusyError](*err); {
	case *err == nil || busy:
		return
	case errors.Is(*err, cloud.ErrNotFound):
		kind = "NodeClaimNotFoundError"
	case errors.Is(*err, cloud.ErrNoCapacity):
		kind = "InsufficientCapacityError"
	case errors.Is(*err, cloud.ErrClassNotReady):
		kind = "NodeClassNotReadyError"
	}
	p.metrics.cloudErrors.WithLabelValues(p.controller, method, p.name, kind).Inc()
}

func (p timedProvider) Catalog(ctx context.Context, class karpv1.NodeClassReference) (_ []*model.InstanceType, err error) {
	defer p.note("GetInstanceTypes", time.Now(), &err)
	return p.Provider.Catalog(ctx, class)
}

func (p timedProvider) Launch(ctx context.Context, claim *karpv1.NodeClaim) (_ *cloud.Instance, err error) {
	defer p.note("Create", time.Now(), &err)
	return p.Provider.Launch(ctx, claim)
}

func (p timedProvider) Get(ctx context.Context, providerID string) (_ *cloud.Instance, err error) {
	defer p.note("Get", time.Now(), &err)
	return p.Provider.Get(ctx, providerID)
}

func (p timedProvider) Find(ctx context.Context, claim *karpv1.NodeClaim) (_ *cloud.Instance, err error) {
	defer p.note("Get", time.Now(), &err)
	return cloud.Find(ctx, p.Provider, claim)
}

func (p timedProvider) List(ctx context.Context) (_ []*cloud.Instance, err error) {
	defer p.note("List", time.Now(), &err)
	return p.Provider.List(ctx)
}

func (p timedProvider) Terminate(ctx context.Context, providerID string) (err error) {
	defer p.note("Delete", time.Now(), &err)
	return p.Provider.Terminate(ctx, providerID)
}

func (p timedProvider) Drift(ctx context.Context, claim *karpv1.NodeClaim) (_ string, err error) {
	defer p.note("IsDrifted", time.Now(), &err)
	return cloud.Drift(ctx, p.Provider, claim)
}
