package cli

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/live"
	"tenon.sh/tenon/internal/manifest"
	"tenon.sh/tenon/internal/offline"
)

// sourceFlags say what a command looks at: a cluster, files, or files on top of a cluster.
type sourceFlags struct {
	clusterFlags
	paths   []string
	catalog string
	live    bool
	// examine is manifest.Sources.Examine.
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
func ask[T any](cmd *cobra.Command, source *sourceFlags, question func(*offline.Cluster) (T, error)) (T, error) {
	ctx := cmd.Context()
	return interruptible(ctx, func() (answer T, err error) {
		connection, err := source.connect(ctx)
		if err != nil {
			return answer, badInput(err)
		}
		cluster, err := source.read(ctx, connection, cmd.InOrStdin())
		if err != nil {
			return answer, badInput(err)
		}
		answer, err = question(cluster)
		writeRemarks(cmd.ErrOrStderr(), "note", cluster.Notes...)
		return answer, badInput(err)
	})
}
