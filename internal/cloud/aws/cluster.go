package aws

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/internal/bootstrap"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
)

// clusterDetails are what user data and aliases need to know.
type clusterDetails struct {
	bootstrap.Cluster
	// version is major.minor.
	version, arn string
	// unanswered is why EKS could not be asked, if that may pass.
	unanswered error
}

func (c *clusterDetails) isIPv6() bool {
	if dns, err := netip.ParseAddr(c.DNS); err == nil {
		return dns.Is6()
	}
	services, err := netip.ParsePrefix(c.ServiceCIDR)
	return err == nil && services.Addr().Is6()
}

// RefreshCluster reads the cluster's details. After an error the old ones stay.
func (p *Provider) RefreshCluster(ctx context.Context) error {
	details := clusterDetails{Cluster: bootstrap.Cluster{
		Name:     p.options.ClusterName,
		Endpoint: p.options.ClusterEndpoint,
		CABundle: p.options.ClusterCABundle,
	}}
	if old := p.cluster.Load(); old != nil {
		details = *old
	}
	err := p.askEKS(ctx, &details)
	// A cluster outside EKS can do without the answer, if the flags say all that is needed.
	needsEKS := details.Endpoint == "" || details.CABundle == "" || p.options.VersionFromEKS || p.options.ZonalShift
	if err != nil && needsEKS {
		return fmt.Errorf("describing the EKS cluster %q; check --cluster-name and the region, or outside EKS pass --cluster-endpoint: %w", details.Name, err)
	}
	details.unanswered = nil
	if !awsapi.IsRefusal(err) {
		details.unanswered = err
	}
	if !p.options.VersionFromEKS {
		if details.version, err = p.serverVersion(); err != nil {
			return fmt.Errorf("reading the cluster's version: %w", err)
		}
	}
	var dns corev1.Service
	if err := p.Reader.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: "kube-dns"}, &dns); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading the Service kube-dns; apply deploy/rbac-aws.yaml: %w", err)
	}
	if _, err := netip.ParseAddr(dns.Spec.ClusterIP); err == nil {
		details.DNS = dns.Spec.ClusterIP
	}
	p.cluster.Store(&details)
	return nil
}

// serverVersion returns the API server's, as major.minor.
func (p *Provider) serverVersion() (string, error) {
	text, err := p.KubernetesVersion()
	if err != nil {
		return "", err
	}
	parsed, err := version.ParseGeneric(text)
	if err != nil {
		return "", err
	}
	return fmt.Sprint(parsed.Major(), ".", parsed.Minor()), nil
}

func (p *Provider) askEKS(ctx context.Context, details *clusterDetails) error {
	output, err := p.AWS.EKS.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &details.Name})
	if err != nil || output.Cluster == nil {
		return err
	}
	cluster := output.Cluster
	details.Endpoint = cmp.Or(p.options.ClusterEndpoint, aws.ToString(cluster.Endpoint))
	details.version, details.arn = aws.ToString(cluster.Version), aws.ToString(cluster.Arn)
	if details.CABundle == "" && cluster.CertificateAuthority != nil {
		details.CABundle = aws.ToString(cluster.CertificateAuthority.Data)
	}
	if network := cluster.KubernetesNetworkConfig; network != nil {
		details.ServiceCIDR = cmp.Or(aws.ToString(network.ServiceIpv4Cidr), aws.ToString(network.ServiceIpv6Cidr))
	}
	return nil
}
