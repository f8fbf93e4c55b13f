package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tenon.sh/tenon/internal/phrase"
)

// outputFlag is -o: JSON, or whatever the command prints for people.
type outputFlag struct{ value string }

// declare adds the flag, and checks it in the command's PreRunE. A command that prints only JSON passes "json".
func (o *outputFlag) declare(cmd *cobra.Command, forPeople string) {
	formats := slices.Compact([]string{forPeople, "json"})
	choice := strings.Join(formats, " or ")
	cmd.Flags().StringVarP(&o.value, "output", "o", forPeople, "the `format` to print: "+choice)
	completeWith(cmd, "output", formats...)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !slices.Contains(formats, o.value) {
			return badInput(fmt.Errorf("--output is %q; write %s", o.value, choice))
		}
		return nil
	}
}

func (o *outputFlag) isJSON() bool { return o.value == "json" }

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// writeRemarks writes a line for each, such as "note: ...". They may quote the input, which is not to be trusted with a terminal.
func writeRemarks(w io.Writer, label string, remarks ...string) {
	for _, remark := range remarks {
		fmt.Fprintf(w, "%s: %s\n", label, phrase.Printable(remark))
	}
}

// writeFile replaces a file whole, or leaves it as it was. Only its owner can read a new one, as it describes a cluster.
func writeFile(path string, write func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() { // A link, a pipe or /dev/stdout must stay what it is.
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC|os.O_CREATE, 0o600)
		if err != nil {
			return badInput(err)
		}
		return errors.Join(write(file), file.Close())
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".tenon-*")
	if err != nil {
		return badInput(fmt.Errorf("cannot write %s: %w; choose a directory that exists and is yours", path, errors.Unwrap(err)))
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Close()); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return os.Rename(file.Name(), path)
}
