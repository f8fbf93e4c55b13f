package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tenon.sh/tenon/api"
	"tenon.sh/tenon/internal/leave"
	"tenon.sh/tenon/internal/phrase"
)

func newLeaveCommand() *cobra.Command {
	var cluster clusterFlags
	var output outputFlag
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "leave",
		Short: "Clear Tenon's own taints and records from a cluster",
		Long: `Clear Tenon's own taints and records, for Karpenter to take the cluster back.
Stop Tenon first, or it writes them again. Reservations are lifted, removals that
have not committed are called off, and released pods go back to their ReplicaSets.
No node is removed and no pod is evicted. It is safe to run again.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := cluster.quietConfig()
			if err != nil {
				return badInput(err)
			}
			c, err := client.New(config, client.Options{Scheme: api.NewScheme(), DryRun: &dryRun})
			if err != nil {
				return badInput(fmt.Errorf("reading the cluster's credentials: %w", err))
			}
			changes, err := leave.Run(cmd.Context(), c)
			if output.isJSON() {
				return errors.Join(err, writeJSON(cmd.OutOrStdout(), map[string]any{"changes": changes, "dryRun": dryRun}))
			}
			for _, change := range changes {
				fmt.Fprintf(cmd.OutOrStdout(), "%s %s: %s\n", change.Kind, change.Name, strings.Join(change.Cleared, ", "))
			}
			verb := "Cleared"
			if dryRun {
				verb = "Would clear"
			}
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s %s.\n", verb, phrase.Count(len(changes), "object"))
			}
			return err
		},
	}
	cluster.declare(cmd.Flags())
	output.declare(cmd, "text")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only list what would be cleared")
	return cmd
}
