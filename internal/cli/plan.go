package cli

import (
	"io"
	"math"
	"slices"

	"github.com/spf13/cobra"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/offline"
	"tenon.sh/tenon/internal/plan"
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
		noteSimulatedPrices(c, outlook.NewNodes)
		cluster = c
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

// noteSimulatedPrices warns if the cost rests on the catalog's stand-in for spot prices.
// A catalog file may state its own, which are told apart by their discount.
func noteSimulatedPrices(c *offline.Cluster, nodes []plan.NewNode) {
	for _, node := range nodes {
		simulated := func(onDemand model.Offering) bool {
			discount := 100 - 100*node.Offering.Price.Dollars()/onDemand.Price.Dollars()
			return onDemand.CapacityType == karpv1.CapacityTypeOnDemand && math.Round(discount) == catalog.SpotDiscountPercent
		}
		if node.Offering.CapacityType == karpv1.CapacityTypeSpot && slices.ContainsFunc(node.Type.Offerings, simulated) {
			c.Note("spot prices are simulated, at %d%% below on-demand; real ones vary", catalog.SpotDiscountPercent)
			return
		}
	}
}
