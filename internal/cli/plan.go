package cli

import (
	"io"

	"github.com/spf13/cobra"

	"tenon.sh/tenon/internal/offline"
	"tenon.sh/tenon/internal/report"
)

// exitUnplaced is the exit code of a plan that leaves some pod without a node.
const exitUnplaced = 1

type planFlags struct {
	source  sourceFlags
	output  outputFlag
	planner outlookFlags
	report  string
}

func newPlanCommand() *cobra.Command {
	var o planFlags
	cmd := &cobra.Command{
		Use:   "plan [-f FILE|DIR|- ...]",
		Short: "Show what a cluster costs, and what Tenon would launch and remove",
		Long: `Show the nodes that Tenon would launch for pending pods, those that drift and
consolidation would remove in the end, whatever the timers and budgets, and the cost.

` + sourceHelp + `

The exit code is 0 with a plan, 1 if some pod cannot be placed, and 2 for bad input.`,
		Example: `  tenon plan --report plan.html          # what would Tenon save here?
  tenon plan --live -f nodepool.yaml     # what if I apply this?
  tenon plan -f nodepool.yaml -f app/    # with no cluster`,
		RunE: func(cmd *cobra.Command, args []string) error {
			// A shell expands "-f *.yaml" into one flag and more arguments.
			o.source.paths = append(o.source.paths, args...)
			return o.run(cmd)
		},
	}
	o.source.declare(cmd.Flags())
	o.output.declare(cmd, "table")
	o.planner.declare(cmd, &o.source)
	cmd.Flags().StringVar(&o.report, "report", "", "also write a self-contained HTML page to this `file`")
	return cmd
}

func (o *planFlags) run(cmd *cobra.Command) error {
	var cluster *offline.Cluster
	outlook, err := ask(cmd, &o.source, func(c *offline.Cluster) (*offline.Outlook, error) {
		outlook, err := c.Outlook(o.planner.options())
		if err != nil {
			return nil, err
		}
		if len(outlook.Before.Pending) == 0 {
			c.NoteScaledToZero()
		}
		cluster, c.Notes = c, append(c.Notes, priceNotes(outlook.Plan)...)
		return outlook, nil
	})
	if err != nil {
		return err
	}
	if o.report != "" {
		if err := writeFile(o.report, func(w io.Writer) error { return report.Write(w, outlook, cluster.Now, cluster.Notes) }); err != nil {
			return err
		}
	}
	write := writePlanTable
	if o.output.isJSON() {
		write = writePlanJSON
	}
	if err := write(cmd.OutOrStdout(), outlook); err != nil {
		return err
	}
	if len(outlook.Unschedulable) > 0 {
		return exitError{code: exitUnplaced}
	}
	return nil
}
