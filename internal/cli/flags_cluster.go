package cli

import (
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// clusterFlags name a cluster, as kubectl's do.
type clusterFlags struct{ kubeconfig, context string }

func (f *clusterFlags) declare(set *pflag.FlagSet) {
	set.StringVar(&f.kubeconfig, "kubeconfig", "", "the cluster's kubeconfig `file` (default $KUBECONFIG, ~/.kube/config, or the pod's own credentials)")
	set.StringVar(&f.context, "context", "", "the kubeconfig's context to use")
}

var errNoCluster = errors.New("no cluster is configured: pass --kubeconfig, or start one with `tenon sandbox`")

func (f *clusterFlags) config() (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: f.context}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errNoCluster
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.QPS, config.Burst, config.UserAgent = 50, 100, "tenon/"+version()
	return config, nil
}

// quietConfig is config for a command that prints no log.
func (f *clusterFlags) quietConfig() (*rest.Config, error) {
	ctrllog.SetLogger(logr.Discard())
	config, err := f.config()
	if err == nil {
		config.WarningHandler = rest.NoWarnings{}
	}
	return config, err
}
