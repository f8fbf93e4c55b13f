package cli

import (
	"bytes"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/lint"
	"tenon.sh/tenon/internal/manifest"
	"tenon.sh/tenon/internal/phrase"
)

// exitLintErrors is the exit code if some finding is an error.
const exitLintErrors = 1

// lintJSON is the output of "tenon lint -o json".
type lintJSON struct {
	Findings []lint.Finding `json:"findings"`
	Errors   int            `json:"errors"`
	Warnings int            `json:"warnings"`
}

func newLintCommand() *cobra.Command {
	// A pool or an overlay is there to be used, whatever the gates say today.
	source := sourceFlags{examine: true, features: func() ingest.Features { return ingest.Features{StaticPools: true, Overlays: true} }}
	var output outputFlag
	cmd := &cobra.Command{
		Use:   "lint [-f FILE|DIR|- ...]",
		Short: "Find mistakes in pools, classes, taints, budgets and workloads",
		Long: `Find the mistakes that keep nodes from starting, pods from getting a node, or nodes from going.

` + sourceHelp + `

The exit code is 1 if a finding is an error, and 2 for input that cannot be read at all.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			// A shell expands "-f *.yaml" into one flag and more arguments.
			source.paths = append(source.paths, args...)
			findings, err := ask(cmd, &source, lint.Run)
			if err != nil {
				return err
			}
			counts := map[lint.Severity]int{}
			for _, finding := range findings {
				counts[finding.Severity]++
			}
			result := lintJSON{findings, counts[lint.Error], counts[lint.Warning]}
			if output.isJSON() {
				err = writeJSON(cmd.OutOrStdout(), result)
			} else {
				err = result.writeText(cmd.OutOrStdout())
			}
			if err == nil && result.Errors > 0 {
				return exitError{code: exitLintErrors}
			}
			return err
		},
	}
	source.declare(cmd.Flags())
	output.declare(cmd, "text")
	return cmd
}

func (r lintJSON) writeText(w io.Writer) error {
	var out bytes.Buffer
	for _, f := range r.Findings {
		head := fmt.Sprintf("%s: %s [%s] %s: %s", manifest.Source{File: f.File, Line: f.Line}.Place(), f.Severity, f.Rule, f.Object, f.Field)
		fmt.Fprintf(&out, "%s\n  %s\n  Fix: %s\n", phrase.Printable(head), phrase.Printable(f.Message), phrase.Printable(f.Fix))
	}
	fmt.Fprintf(&out, "%s, %s\n", phrase.Count(r.Errors, "error"), phrase.Count(r.Warnings, "warning"))
	_, err := out.WriteTo(w)
	return err
}
