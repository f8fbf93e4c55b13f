package sim

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	kwokv1alpha1 "tenon.sh/tenon/api/kwok/v1alpha1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/model"
)

const (
	schemeSim  = "sim://"
	schemeKWOK = "kwok://"

	// labelNode marks a ConfigMap as an instance, and names its Node.
	labelNode = prefix + "node"
	// annotationInstance marks a Node as this cloud's, and names its ConfigMap.
	annotationInstance = prefix + "instance"

	recordKey    = "instance.json"
	serialLength = 10
)

var errExists = errors.New("the instance exists")

// machine is the stored form of an instance.
type machine struct {
	ClaimUID   types.UID         `json:"claimUID"`
	LaunchedAt time.Time         `json:"launchedAt"`
	Labels     map[string]string `json:"labels"`
	Price      model.Price       `json:"nanodollarsPerHour"`
	// Capacity and Allocatable are the catalog's estimates. The Node may turn out otherwise.
	Capacity    model.Resources `json:"capacity"`
	Allocatable model.Resources `json:"allocatable"`
	// Node is what joins the cluster at JoinAt. That is zero once it has, and if it never will.
	Node   *corev1.Node `json:"node"`
	JoinAt time.Time    `json:"joinAt,omitzero"`

	stored *corev1.ConfigMap
	// shortage is known only to the launch that made the instance.
	shortage *cloud.CapacityError
}

func (m *machine) instance() *cloud.Instance {
	return &cloud.Instance{
		ProviderID:  m.Node.Spec.ProviderID,
		ClaimUID:    m.ClaimUID,
		LaunchedAt:  m.LaunchedAt,
		Labels:      m.Labels,
		Capacity:    m.Capacity,
		Allocatable: m.Allocatable,
		Price:       m.Price,
		Shortage:    m.shortage,
	}
}

// serialOf returns the serial of a claim's instance. It names the ConfigMap and
// ends the Node's name, so a claim and a provider ID both lead to the one record.
func serialOf(claim types.UID) string {
	sum := sha256.Sum256([]byte(claim))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:serialLength])
}

func serialIn(nodeName string) string { return nodeName[strings.LastIndex(nodeName, "-")+1:] }

func recordName(serial string) string { return "i-" + serial }

// nodeNameIn returns the Node's name in a provider ID, if the ID is a simulated one.
func nodeNameIn(providerID string) (name string, simulated bool) {
	if name, ok := strings.CutPrefix(providerID, schemeSim); ok {
		return name, true
	}
	return strings.CutPrefix(providerID, schemeKWOK)
}

// verdictOnForeign says ErrNotFound only if none but KWOKNodeClasses' claims have the ID. No real machine
// is ever launched for those, so the ID was written by mistake, and the claim would never finish its deletion.
func (p *Provider) verdictOnForeign(ctx context.Context, providerID string) error {
	var claims karpv1.NodeClaimList
	if err := p.Reader.List(ctx, &claims); err != nil {
		return fmt.Errorf("looking for the claim of %q: %w", providerID, err)
	}
	holders := slices.DeleteFunc(claims.Items, func(claim karpv1.NodeClaim) bool { return providerID == "" || claim.Status.ProviderID != providerID })
	mayBeReal := func(claim karpv1.NodeClaim) bool {
		return claim.Spec.NodeClassRef.Kind != kwokv1alpha1.KindKWOKNodeClass
	}
	if len(holders) == 0 || slices.ContainsFunc(holders, mayBeReal) {
		return fmt.Errorf("the simulated cloud knows nothing of the provider ID %q", providerID)
	}
	return cloud.ErrNotFound
}

// find returns the record of an instance. It never says ErrNotFound of what may be a real machine.
func (p *Provider) find(ctx context.Context, providerID string) (*machine, error) {
	name, simulated := nodeNameIn(providerID)
	if !simulated {
		return nil, p.verdictOnForeign(ctx, providerID)
	}
	if strings.ContainsAny(name, "/%") { // No object has such a name, and the client refuses to ask.
		return nil, cloud.ErrNotFound
	}
	m, err := p.load(ctx, serialIn(name))
	if err == nil && m.Node.Spec.ProviderID != providerID {
		return nil, cloud.ErrNotFound
	}
	return m, err
}

func (p *Provider) load(ctx context.Context, serial string) (*machine, error) {
	stored := &corev1.ConfigMap{}
	err := p.Reader.Get(ctx, client.ObjectKey{Namespace: Namespace, Name: recordName(serial)}, stored)
	if apierrors.IsNotFound(err) {
		return nil, cloud.ErrNotFound
	} else if err != nil {
		return nil, fmt.Errorf("reading a simulated instance: %w", err)
	}
	return decodeMachine(stored)
}

func (p *Provider) loadAll(ctx context.Context) ([]*machine, error) {
	var list corev1.ConfigMapList
	if err := p.Reader.List(ctx, &list, client.InNamespace(Namespace), client.HasLabels{labelNode}); err != nil {
		return nil, fmt.Errorf("listing simulated instances: %w", err)
	}
	machines := make([]*machine, len(list.Items))
	for i := range list.Items {
		var err error
		if machines[i], err = decodeMachine(&list.Items[i]); err != nil {
			return nil, err
		}
	}
	return machines, nil
}

func decodeMachine(stored *corev1.ConfigMap) (*machine, error) {
	m := &machine{stored: stored}
	if err := json.Unmarshal([]byte(stored.Data[recordKey]), m); err != nil || m.Node == nil {
		return nil, fmt.Errorf("ConfigMap %s/%s does not hold a simulated instance; delete it", Namespace, stored.Name)
	}
	return m, nil
}

func (m *machine) encode() error {
	text, err := json.Marshal(m)
	m.stored.Data = map[string]string{recordKey: string(text)}
	return err
}

func (p *Provider) create(ctx context.Context, m *machine) error {
	m.stored = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Namespace: Namespace,
		Name:      recordName(serialOf(m.ClaimUID)),
		Labels:    map[string]string{labelNode: m.Node.Name},
	}}
	if err := m.encode(); err != nil {
		return err
	}
	err := p.Client.Create(ctx, m.stored)
	if apierrors.IsNotFound(err) {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: Namespace}}
		if err := p.Client.Create(ctx, namespace); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("the namespace %s is missing; apply deploy/rbac-sim.yaml: %w", Namespace, err)
		}
		err = p.Client.Create(ctx, m.stored)
	}
	if apierrors.IsAlreadyExists(err) {
		return errExists
	} else if err != nil {
		return fmt.Errorf("storing a simulated instance: %w", err)
	}
	return nil
}

func (p *Provider) update(ctx context.Context, m *machine) error {
	if err := m.encode(); err != nil {
		return err
	}
	return p.Client.Update(ctx, m.stored)
}
