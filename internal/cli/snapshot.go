package cli

import (
	"compress/gzip"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/offline"
)

func newSnapshotCommand() *cobra.Command {
	source := sourceFlags{features: ingest.AllFeatures}
	var output outputFlag
	var path string
	cmd := &cobra.Command{
		Use:   "snapshot [--out FILE]",
		Short: "Save what the planner needs of a cluster, and nothing secret",
		Long: `Save a cluster's pools, nodes and pods for plan, explain, lint and top to read with -f.
It holds no Secrets, ConfigMaps, environment values, commands, images or user data.
Names, labels and resource requests are kept.

` + sourceHelp,
		Example: `  tenon snapshot --out prod.json.gz
  tenon plan -f prod.json.gz`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			save, err := ask(cmd, &source, (*offline.Cluster).Saver)
			switch {
			case err != nil:
				return err
			case path == "":
				return save(cmd.OutOrStdout())
			case !strings.HasSuffix(path, ".gz"):
				return writeFile(path, save)
			}
			return writeFile(path, func(w io.Writer) error {
				packer := gzip.NewWriter(w)
				return errors.Join(save(packer), packer.Close())
			})
		},
	}
	source.declare(cmd.Flags())
	output.declare(cmd, "json")
	cmd.Flags().StringVar(&path, "out", "", "write to this `file`, compressed if its name ends in .gz (default standard output)")
	return cmd
}
