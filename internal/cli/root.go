// Package cli is the tenon command line: its flags, its text and JSON output, and its exit codes. Each command has a
// file, and the flags_ files have the groups of flags that commands are made from.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

// Exit codes. A command that fails for any other cause than its input exits with exitFailure.
const (
	exitFailure  = 1
	exitBadInput = 2
)

// exitError ends the program with a chosen code. A nil err prints nothing.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit status %d", e.code)
	}
	return e.err.Error()
}

func (e exitError) Unwrap() error { return e.err }

// badInput gives an error the exit code for bad input. It leaves nil as it is.
func badInput(err error) error {
	if err == nil {
		return nil
	}
	return exitError{code: exitBadInput, err: err}
}

// Streams are the program's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Execute runs one command line and returns its exit code.
func Execute(ctx context.Context, args []string, streams Streams) int {
	return ExecuteAs(ctx, "tenon", args, streams)
}

// ExecuteAs is Execute with the path that the program was started by.
// Under the name kubectl-tenon, its help speaks of `kubectl tenon`.
func ExecuteAs(ctx context.Context, program string, args []string, streams Streams) int {
	root := newRootCommand()
	if strings.HasPrefix(filepath.Base(program), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl tenon"}
	}
	root.SetArgs(args)
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)
	addCompletionCommand(root)

	// Cobra refuses unknown commands, flags and arguments before this hook runs.
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	exit := exitError{code: exitFailure, err: err}
	if !errors.As(err, &exit) && !started {
		exit = exitError{code: exitBadInput, err: fmt.Errorf("%w\nRun '%s --help' for usage", err, command.CommandPath())}
	}
	if exit.err != nil {
		fmt.Fprintln(streams.Err, "tenon:", exit.err)
	}
	return exit.code
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "tenon",
		Short:         "A Kubernetes node autoscaler that packs by price",
		Version:       versionAndPlatform(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("tenon {{.Version}}\n")
	root.AddCommand(
		newRunCommand(), newSandboxCommand(), newLeaveCommand(),
		newPlanCommand(), newSnapshotCommand(), newExplainCommand(), newLintCommand(), newTopCommand(),
		newDevicePluginCommand(), newUserDataCommand(), newCatalogCommand(), newVersionCommand(),
	)
	return root
}

// addCompletionCommand adds cobra's own. Call it after SetOut, since cobra picks the command's writer here.
func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		if command.Name() == "completion" {
			// Cobra checks the arguments only of a command that can run.
			command.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
			command.Args = func(_ *cobra.Command, args []string) error {
				if len(args) > 0 {
					return fmt.Errorf("the shell %q is not known: use bash, fish, powershell or zsh", args[0])
				}
				return nil
			}
		}
	}
}

// interruptible returns what work does, or an error as soon as ctx ends. Neither a read of standard input nor the
// planner can be cancelled, so the work is left to end with the process.
func interruptible[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		var none T
		return none, errors.New("interrupted")
	}
}
