package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// applyEnvironment sets each flag that was not given from the variable of the same name.
func applyEnvironment(set *pflag.FlagSet, lookup func(string) (string, bool)) error {
	var errs []error
	set.VisitAll(func(flag *pflag.Flag) {
		// KUBECONFIG is a list that the client library reads itself, and the others are too common as names.
		if flag.Changed || flag.Name == "kubeconfig" || flag.Name == "context" || flag.Name == "help" {
			return
		}
		name := strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value, ok := lookup(name); ok && value != "" {
			if err := flag.Value.Set(value); err != nil {
				errs = append(errs, fmt.Errorf("%s=%q is not a valid %s: %w", name, value, flag.Value.Type(), err))
			}
		}
	})
	return errors.Join(errs...)
}

// checkNumbers refuses negative counts and durations, and time-outs that would delete every claim at once.
func checkNumbers(set *pflag.FlagSet) error {
	var errs []error
	set.VisitAll(func(flag *pflag.Flag) {
		kind, value := flag.Value.Type(), flag.Value.String()
		switch {
		case (kind == "int" || kind == "duration") && strings.HasPrefix(value, "-"):
			errs = append(errs, fmt.Errorf("--%s is %s: it must not be negative", flag.Name, value))
		case (strings.HasSuffix(flag.Name, "-timeout") || flag.Name == "shadow-interval") && value == "0s":
			errs = append(errs, fmt.Errorf("--%s must be above zero, such as %s", flag.Name, flag.DefValue))
		}
	})
	return errors.Join(errs...)
}

// completeWith has the shell offer these values for a flag.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}
