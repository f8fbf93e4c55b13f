package cli

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/bootstrap"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/manifest"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/offline"
)

type userDataOptions struct {
	paths                       []string
	catalog, pool, instanceType string
	cluster                     bootstrap.Cluster
}

func newUserDataCommand() *cobra.Command {
	var o userDataOptions
	cmd := &cobra.Command{
		Use:   "userdata -f FILE|DIR|- ... --nodepool NAME",
		Short: "Print the user data that a pool's node would get",
		Long: `Print the user data that a pool's node would get, byte for byte. Warnings about
values that are overridden or dropped go to standard error. It needs no cluster.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.paths = append(o.paths, args...)
			data, err := interruptible(cmd.Context(), func() ([]byte, error) {
				data, err := o.render(Streams{In: cmd.InOrStdin(), Err: cmd.ErrOrStderr()})
				return data, badInput(err)
			})
			if err != nil {
				return err
			}
			_, err = cmd.OutOrStdout().Write(data)
			return err
		},
	}
	flags, placeholder := cmd.Flags(), bootstrap.PlaceholderCluster()
	flags.StringArrayVarP(&o.paths, "filename", "f", nil, "read this `path`: a file, a directory, or - for standard input (repeatable)")
	flags.StringVar(&o.catalog, "catalog", "", "take instance types from this `file`")
	flags.StringVar(&o.pool, "nodepool", "", "the pool's `name`; needed if the input has several")
	flags.StringVar(&o.instanceType, "instance-type", "", "the node's `type` (default the pool's cheapest)")
	flags.StringVar(&o.cluster.Name, "cluster-name", placeholder.Name, "the cluster's `name`")
	flags.StringVar(&o.cluster.Endpoint, "cluster-endpoint", placeholder.Endpoint, "the API server's `URL`")
	flags.StringVar(&o.cluster.CABundle, "cluster-ca-bundle", placeholder.CABundle, "the cluster's certificate, as `base64` of PEM")
	flags.StringVar(&o.cluster.ServiceCIDR, "cluster-cidr", placeholder.ServiceCIDR, "the `range` of Service addresses")
	flags.StringVar(&o.cluster.DNS, "cluster-dns", "", "the DNS Service's `address`, used where the class sets none")
	return cmd
}

func (o userDataOptions) validate() error {
	if len(o.paths) == 0 {
		return errors.New("nothing to read; name the NodePool and its EC2NodeClass with -f")
	}
	if endpoint, err := url.Parse(o.cluster.Endpoint); err != nil || endpoint.Scheme != "https" || endpoint.Host == "" {
		return fmt.Errorf("--cluster-endpoint is %q; write a URL that begins with https://", o.cluster.Endpoint)
	}
	if bundle, err := base64.StdEncoding.DecodeString(o.cluster.CABundle); err != nil || len(bundle) == 0 {
		return fmt.Errorf(`--cluster-ca-bundle is %.40q, which is not base64; give the encoded certificate itself, as in "$(base64 -w0 ca.crt)"`, o.cluster.CABundle)
	}
	if _, err := netip.ParsePrefix(o.cluster.ServiceCIDR); err != nil {
		return fmt.Errorf("--cluster-cidr is %q; write a range such as 10.100.0.0/16", o.cluster.ServiceCIDR)
	}
	if _, err := netip.ParseAddr(o.cluster.DNS); err != nil && o.cluster.DNS != "" {
		return fmt.Errorf("--cluster-dns is %q; write an address such as 10.100.0.10", o.cluster.DNS)
	}
	return nil
}

func (o userDataOptions) render(streams Streams) ([]byte, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	cluster, err := offline.Read(manifest.Sources{Paths: o.paths, Stdin: streams.In, Lenient: true}, o.catalog, time.Now())
	if err != nil {
		return nil, err
	}
	writeRemarks(streams.Err, "note", cluster.Notes...)
	pool, classDocument, err := o.find(cluster)
	if err != nil {
		return nil, err
	}
	types, err := cluster.InstanceTypes(pool.Spec.Template.Spec.NodeClassRef)
	if err != nil {
		return nil, err
	}
	offer, err := o.offer(ingest.Pool(pool, types))
	if err != nil {
		return nil, err
	}
	if o.instanceType == "" {
		fmt.Fprintf(streams.Err, "note: this is for the pool's cheapest type, %s; choose another with --instance-type\n", offer.Type.Name)
	}

	spec := &pool.Spec.Template.Spec
	claim := &karpv1.NodeClaim{Spec: karpv1.NodeClaimSpec{Taints: spec.Taints, StartupTaints: spec.StartupTaints}}
	claim.Labels = ingest.ClaimLabels(pool, offer.Custom)
	request := bootstrap.RequestFor(claim, classDocument.Object.(*awsv1.EC2NodeClass), model.Choice{Type: offer.Type, Offering: offer.Offering})
	request.Cluster = o.cluster
	rendered, err := bootstrap.Render(request)
	if err != nil {
		return nil, offline.PlaceIn(classDocument, err)
	}
	for _, warning := range rendered.Warnings {
		writeRemarks(streams.Err, "warning", warning.String())
	}
	return rendered.Data, nil
}

// find returns the chosen pool and the document of its class.
func (o userDataOptions) find(cluster *offline.Cluster) (*karpv1.NodePool, *manifest.Document, error) {
	var names []string
	var chosen *manifest.Document
	for _, document := range cluster.Input.Documents {
		if pool, ok := document.Object.(*karpv1.NodePool); ok {
			names = append(names, pool.Name)
			if o.pool == pool.Name || o.pool == "" {
				chosen = document
			}
		}
	}
	if len(names) == 0 {
		return nil, nil, errors.New("the input has no NodePool; add one with another -f")
	}
	if chosen == nil || o.pool == "" && len(names) > 1 {
		return nil, nil, fmt.Errorf("--nodepool is %q; write one of %s", o.pool, strings.Join(names, ", "))
	}
	pool := chosen.Object.(*karpv1.NodePool)
	if err := offline.ValidatePool(chosen, pool); err != nil {
		return nil, nil, err
	}
	ref := pool.Spec.Template.Spec.NodeClassRef
	class := cluster.ClassDocument(ref)
	if class == nil || ref.Kind != awsv1.KindEC2NodeClass {
		return nil, nil, chosen.Errorf("spec.template.spec.nodeClassRef", "user data comes from an EC2NodeClass, and the input has none named %s; add it with another -f", ref.Name)
	}
	return pool, class, nil
}

// offer returns the pool's cheapest offer, of the chosen type if there is one.
func (o userDataOptions) offer(pool *model.Pool) (fit.Offer, error) {
	offers := slices.DeleteFunc(fit.OffersOf(pool), func(offer fit.Offer) bool { return o.instanceType != "" && offer.Type.Name != o.instanceType })
	switch {
	case len(offers) > 0:
		return slices.MinFunc(offers, func(a, b fit.Offer) int {
			return cmp.Or(cmp.Compare(a.Price, b.Price), cmp.Compare(a.Type.Name, b.Type.Name))
		}), nil
	case o.instanceType == "":
		return fit.Offer{}, fmt.Errorf("no instance type meets the requirements of NodePool %s", pool.Name)
	case slices.ContainsFunc(pool.InstanceTypes, func(t *model.InstanceType) bool { return t.Name == o.instanceType }):
		return fit.Offer{}, fmt.Errorf("--instance-type %s does not meet the requirements of NodePool %s", o.instanceType, pool.Name)
	default:
		return fit.Offer{}, fmt.Errorf("--instance-type %q is not in the catalog, or does not suit the class; write a type such as m5.large", o.instanceType)
	}
}
