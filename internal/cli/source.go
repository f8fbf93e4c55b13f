package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/live"
	"tenon.sh/tenon/internal/manifest"
	"tenon.sh/tenon/internal/offline"
	"tenon.sh/tenon/internal/phrase"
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

// sourceFlags say what a command looks at: a cluster, files, or files on top of a cluster.
type sourceFlags struct {
	clusterFlags
	paths   []string
	catalog string
	live    bool
	examine bool
	// features is called once the flags are parsed.
	features func() ingest.Features
}

const sourceHelp = `It reads the cluster of your kubeconfig, and writes nothing to it. With -f it reads
files instead; with -f and --live, --kubeconfig or --context, the files on top of the cluster.`

func (f *sourceFlags) declare(set *pflag.FlagSet) {
	f.clusterFlags.declare(set)
	set.StringArrayVarP(&f.paths, "filename", "f", nil, "read this `path`: a file, a directory, a snapshot, or - for standard input (repeatable)")
	set.BoolVar(&f.live, "live", false, "read the files on top of the cluster")
	set.StringVar(&f.catalog, "catalog", "", "take instance types and prices from this `file`")
}

// connect returns nil if only files are to be read.
func (f *sourceFlags) connect(ctx context.Context) (*live.Cluster, error) {
	if len(f.paths) > 0 && !f.live && f.kubeconfig == "" && f.context == "" {
		return nil, nil
	}
	config, err := f.quietConfig()
	if errors.Is(err, errNoCluster) && len(f.paths) == 0 {
		return nil, errors.New("nothing to read; name a file or directory with -f, standard input with -f -, or a cluster with --kubeconfig")
	}
	if err != nil {
		return nil, err
	}
	return live.Connect(ctx, config)
}

// read takes the connection that connect returned.
func (f *sourceFlags) read(ctx context.Context, connection *live.Cluster, stdin io.Reader) (cluster *offline.Cluster, err error) {
	sources := manifest.Sources{Paths: f.paths, Stdin: stdin, Examine: f.examine, Features: f.features()}
	if connection == nil {
		return offline.Read(sources, f.catalog, time.Now())
	}
	if sources.Live, err = connection.Objects(ctx); err != nil {
		return nil, err
	}
	if cluster, err = offline.Read(sources, f.catalog, time.Now()); err == nil {
		cluster.Notes = append(cluster.Notes, connection.Notes...)
	}
	return cluster, err
}

// ask reads the sources, puts a question to them and prints the notes. Whatever fails counts as bad input.
func ask[T any](cmd *cobra.Command, source *sourceFlags, question func(*offline.Cluster) (T, error)) (answer T, err error) {
	type outcome struct {
		answer T
		notes  []string
		err    error
	}
	// Neither a read of standard input nor the planner can be cancelled, yet an interrupt must end the command.
	ctx, done := cmd.Context(), make(chan outcome, 1)
	go func() {
		var o outcome
		defer func() { done <- o }()
		var cluster *offline.Cluster
		var connection *live.Cluster
		if connection, o.err = source.connect(ctx); o.err == nil {
			cluster, o.err = source.read(ctx, connection, cmd.InOrStdin())
		}
		if o.err == nil {
			o.answer, o.err = question(cluster)
			o.notes = cluster.Notes
		}
	}()
	select {
	case <-ctx.Done():
		return answer, errors.New("interrupted")
	case o := <-done:
		for _, note := range o.notes {
			fmt.Fprintln(cmd.ErrOrStderr(), "note:", phrase.Printable(note))
		}
		return o.answer, badInput(o.err)
	}
}

func badInput(err error) error {
	if err == nil {
		return nil
	}
	return exitError{code: exitBadInput, err: err}
}
