package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"tenon.sh/tenon/internal/operator"
	"tenon.sh/tenon/internal/plan"
)

// exitUnplaced is the exit code of a plan that leaves some pod without a node.
const exitUnplaced = 1

type planFlags struct {
	paths   []string
	catalog string
	output  string
	planner plan.Options
	gates   operator.Gates
}

func newPlanCommand() *cobra.Command {
	var o planFlags
	cmd := &cobra.Command{
		Use:   "plan -f FILE|DIR|- ...",
		Short: "Show the nodes that Tenon would launch for the pods in some files",
		Long: `Show the nodes that Tenon would launch for the pods in some files, and their cost.
It needs no cluster. The files hold NodePools, node classes and workloads, and may
be a dump with a cluster's Nodes, NodeClaims and Pods. The plan then also shows
the nodes that consolidation would remove in the end, whatever the timers and budgets.

The exit code is 0 with a plan, 1 if some pod cannot be placed, and 2 for bad input.`,
		Example: `  tenon plan -f nodepool.yaml -f app/
  kubectl get nodepools,ec2nodeclasses,nodeclaims,nodes,ds,pods -A -o json | tenon plan -f - -f new-app.yaml`,
		RunE: func(cmd *cobra.Command, args []string) error {
			// A shell expands "-f *.yaml" into one flag and more arguments.
			o.paths = append(o.paths, args...)
			return o.run(cmd.Context(), Streams{In: cmd.InOrStdin(), Out: cmd.OutOrStdout(), Err: cmd.ErrOrStderr()})
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&o.paths, "filename", "f", nil, "read this `path`: a file, a directory, or - for standard input (repeatable)")
	flags.StringVar(&o.catalog, "catalog", "", "take instance types and prices from this `file`")
	flags.StringVarP(&o.output, "output", "o", "table", "the `format` to print: table or json")
	declarePlannerFlags(flags, &o.planner)
	flags.Var(&o.gates, "feature-gates", "as for tenon run")
	cobra.CheckErr(errors.Join(
		cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"table", "json"}, cobra.ShellCompDirectiveNoFileComp)),
		cmd.RegisterFlagCompletionFunc("min-values-policy", cobra.FixedCompletions([]string{"Strict", "BestEffort"}, cobra.ShellCompDirectiveNoFileComp)),
		cmd.RegisterFlagCompletionFunc("preference-policy", cobra.FixedCompletions([]string{"Respect", "Ignore"}, cobra.ShellCompDirectiveNoFileComp)),
	))
	return cmd
}

func (o planFlags) validate() error {
	switch {
	case len(o.paths) == 0:
		return errors.New("nothing to plan; name a file or directory with -f, or standard input with -f -")
	case o.output != "table" && o.output != "json":
		return fmt.Errorf("--output is %q; write table or json", o.output)
	}
	return nil
}

// planOutcome is a plan with its notes, or what was wrong with the input.
type planOutcome struct {
	plan  *plan.Outlook
	notes []string
	err   error
}

func (o planFlags) run(ctx context.Context, streams Streams) error {
	if err := o.validate(); err != nil {
		return exitError{code: exitBadInput, err: err}
	}
	// Neither a read of standard input nor the planner can be cancelled, yet an interrupt must end the command.
	done := make(chan planOutcome, 1)
	go func() { done <- o.compute(streams.In) }()
	var outcome planOutcome
	select {
	case outcome = <-done:
	case <-ctx.Done():
		return errors.New("interrupted")
	}

	for _, note := range outcome.notes {
		fmt.Fprintln(streams.Err, "note:", note)
	}
	if outcome.err != nil {
		return exitError{code: exitBadInput, err: outcome.err}
	}
	write := writePlanTable
	if o.output == "json" {
		write = writePlanJSON
	}
	if err := write(streams.Out, outcome.plan); err != nil {
		return err
	}
	if len(outcome.plan.Unschedulable) > 0 {
		return exitError{code: exitUnplaced}
	}
	return nil
}

func (o planFlags) compute(stdin io.Reader) planOutcome {
	cluster, err := readOfflineCluster(o.paths, stdin, o.catalog)
	if err != nil {
		return planOutcome{err: err}
	}
	snapshot, err := cluster.snapshot()
	if err != nil {
		return planOutcome{notes: cluster.notes, err: err}
	}
	if len(snapshot.Pending) == 0 {
		cluster.noteScaledToZero()
	}
	result := cluster.atRest(snapshot, o.gates.SpotToSpotConsolidation, o.planner)
	return planOutcome{plan: result, notes: append(cluster.notes, priceNotes(result.Plan)...)}
}
