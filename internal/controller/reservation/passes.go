package reservation

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// passesPerTurn keeps a large plan from holding up lifts and successors.
const passesPerTurn = 500

// pass is a pod's toleration of one claim's reservation.
type pass struct {
	pod   *model.Pod
	claim string
}

// givePasses returns, by claim, the refusals that no retry would overcome.
func (r *Reconciler) givePasses(ctx context.Context, passes []pass) (refusals map[string]error, err error) {
	passes = passes[:min(len(passes), passesPerTurn)]
	refused, errs := make([]error, len(passes)), make([]error, len(passes))
	workqueue.ParallelizeUntil(ctx, max(r.Writers, 1), len(passes), func(i int) { refused[i], errs[i] = r.give(ctx, passes[i]) })

	refusals = map[string]error{}
	for i, p := range passes {
		if refused[i] != nil {
			refusals[p.claim] = refused[i]
		}
		if errs[i] != nil && err == nil { // One is enough to tell, and all are tried again.
			err = fmt.Errorf("adding a toleration to pod %s: %w", p.pod.Key(), errs[i])
		}
	}
	return refusals, err
}

// isRefusal covers RBAC, admission policies and webhooks, one that is down included.
func isRefusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) ||
		apierrors.IsInternalError(err) && strings.Contains(err.Error(), "webhook")
}

// give appends the toleration, once. A patch whose tests fail looks like a
// refusal, and so does any request to an API server that is starting. So a
// refusal counts only when it is repeated for a pod that was just read.
func (r *Reconciler) give(ctx context.Context, p pass) (refusal, err error) {
	for _, reader := range []client.Reader{r.Client, r.Reader} {
		pod, readErr := r.stillWanting(ctx, reader, p)
		if pod == nil {
			return nil, readErr
		}
		err = client.IgnoreNotFound(r.Client.Patch(ctx, pod.DeepCopy(), appendToleration{pod, taint.Pass(p.claim)}))
		if err == nil {
			r.Cluster.AssumePass(p.pod, p.claim)
		}
		if !isRefusal(err) {
			return nil, err
		}
	}
	// The pod may have been bound between the read and the patch.
	if pod, readErr := r.stillWanting(ctx, r.Reader, p); pod == nil {
		return nil, readErr
	}
	return err, nil
}

// stillWanting returns the pod, unless it is gone, bound or has the pass.
func (r *Reconciler) stillWanting(ctx context.Context, reader client.Reader, p pass) (*corev1.Pod, error) {
	pod := &corev1.Pod{}
	if err := reader.Get(ctx, client.ObjectKey{Namespace: p.pod.Shape.Namespace, Name: p.pod.Name}, pod); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if pod.UID != p.pod.UID || pod.Spec.NodeName != "" {
		return nil, nil
	}
	if slices.Contains(pod.Spec.Tolerations, taint.Pass(p.claim)) {
		r.Cluster.AssumePass(p.pod, p.claim)
		return nil, nil
	}
	return pod, nil
}

// appendToleration is a JSON patch, because a merge would replace the whole list.
// It holds only while the pod is the same one, unbound, with the same tolerations.
type appendToleration struct {
	pod        *corev1.Pod
	toleration corev1.Toleration
}

func (appendToleration) Type() types.PatchType { return types.JSONPatchType }

func (a appendToleration) Data(client.Object) ([]byte, error) {
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	add := operation{"add", "/spec/tolerations/-", a.toleration}
	present := operation{"test", "/spec/tolerations", a.pod.Spec.Tolerations}
	if len(a.pod.Spec.Tolerations) == 0 {
		add, present.Value = operation{"add", "/spec/tolerations", []corev1.Toleration{a.toleration}}, nil
	}
	return json.Marshal([]operation{{"test", "/metadata/uid", a.pod.UID}, {"test", "/spec/nodeName", nil}, present, add})
}
