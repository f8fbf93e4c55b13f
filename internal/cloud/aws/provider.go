// Package aws is the cloud of EC2. It keeps within Karpenter's stock IAM policy, tags and names, so that either can
// take over from the other. All that it must not forget is on NodeClaims, EC2NodeClasses and instances' tags.
//
// A class is resolved into its status (class.go, resolution.go) and its catalog (catalog.go, market.go). A launch
// (launch.go) picks offerings (shortlist.go), makes their templates (blueprint.go), stores the request on the claim
// (attempt.go), sends it (fleet.go), and learns from what EC2 refuses (refusals.go, shortages.go).
package aws

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
	"tenon.sh/tenon/internal/cloud/aws/inventory"
	"tenon.sh/tenon/internal/cloud/aws/profile"
	"tenon.sh/tenon/internal/event"
)

// Options are what the flags say.
type Options struct {
	ClusterName string
	// ClusterEndpoint is read from EKS if it is empty.
	ClusterEndpoint string
	// ClusterCABundle is base64 of PEM.
	ClusterCABundle string
	// VersionFromEKS takes the Kubernetes version from EKS instead of the API server.
	VersionFromEKS bool
	Inventory      inventory.Options
	ReservedENIs   int64

	ReservedCapacity, DisableDryRun, ZonalShift bool
	ImageRefresh, SubnetRefresh                 time.Duration
}

// Dependencies are the provider's ways to the outside world.
type Dependencies struct {
	AWS *awsapi.Clients
	// Client reads from a cache with the indexes of package index; Reader bypasses it.
	Client client.Client
	Reader client.Reader
	// KubernetesVersion asks the API server.
	KubernetesVersion func() (string, error)
	Clock             clock.Clock
	Recorder          *event.Recorder
	Log               *slog.Logger
	Overlay           cloud.Overlay
}

// Provider launches EC2 instances. Classes become ready only while SetupWithManager's controllers run.
type Provider struct {
	Dependencies
	options Options

	inventory *inventory.Inventory
	profiles  *profile.Manager
	instances *instances
	templates *templates
	turns     *turns
	cluster   atomic.Pointer[clusterDetails]
	facts     classFacts
	catalogs  catalogs
	shortages shortages
	subnets   subnetLedger
	// fresh holds the lookups for a class that need not be repeated yet: those that succeeded, with no value,
	// and those of factsOf that failed, with their error.
	fresh *cache.Expiring
	// unanswered holds the claims whose request lately got no answer.
	unanswered *cache.Expiring
	started    time.Time
}

var _ interface {
	cloud.Provider
	cloud.Drifter
	cloud.Finder
} = (*Provider)(nil)

// New reads the cluster's details and the region's instance types, and so fails early on wrong credentials.
func New(ctx context.Context, d Dependencies, options Options) (*Provider, error) {
	p := &Provider{
		Dependencies: d, options: options, started: d.Clock.Now(),
		fresh: cache.NewExpiringWithClock(d.Clock), unanswered: cache.NewExpiringWithClock(d.Clock),
		profiles:  &profile.Manager{IAM: d.AWS.IAM, Region: d.AWS.Region, Cluster: options.ClusterName},
		instances: newInstances(d.AWS.EC2, options.ClusterName, d.Clock),
		templates: newTemplates(d.AWS.EC2, options.ClusterName, d.Clock),
		turns:     newTurns(d.AWS.RateFactor, d.Clock),
	}
	if err := p.RefreshCluster(ctx); err != nil {
		return nil, err
	}
	var err error
	if p.inventory, err = inventory.Load(ctx, d.AWS, options.Inventory); err != nil {
		return nil, fmt.Errorf("cannot use EC2 in %s; check the credentials and their IAM policy: %w", d.AWS.Region, err)
	}
	return p, nil
}

// Inventory returns the region's types and prices.
func (p *Provider) Inventory() *inventory.Inventory { return p.inventory }

// NodeClassKinds implements cloud.Provider.
func (p *Provider) NodeClassKinds() []schema.GroupVersionKind {
	return []schema.GroupVersionKind{awsv1.GroupVersion.WithKind(awsv1.KindEC2NodeClass)}
}

func readClass(ctx context.Context, reader client.Reader, name string) (*awsv1.EC2NodeClass, error) {
	class := &awsv1.EC2NodeClass{}
	if err := reader.Get(ctx, client.ObjectKey{Name: name}, class); apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%w: EC2NodeClass %s does not exist", cloud.ErrClassNotReady, name)
	} else if err != nil {
		return nil, fmt.Errorf("reading EC2NodeClass %s: %w", name, err)
	}
	return class, nil
}

// claims returns those that this cloud serves and that keep agrees to. They must be copied before they are changed.
func (p *Provider) claims(ctx context.Context, reader client.Reader, keep func(*karpv1.NodeClaim) bool) ([]*karpv1.NodeClaim, error) {
	var all karpv1.NodeClaimList
	if err := reader.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing NodeClaims: %w", err)
	}
	var kept []*karpv1.NodeClaim
	for i := range all.Items {
		if claim := &all.Items[i]; cloud.Serves(p, claim.Spec.NodeClassRef) && keep(claim) {
			kept = append(kept, claim)
		}
	}
	return kept, nil
}

func ofClass(class *awsv1.EC2NodeClass) func(*karpv1.NodeClaim) bool {
	return func(claim *karpv1.NodeClaim) bool { return claim.Spec.NodeClassRef.Name == class.Name }
}
