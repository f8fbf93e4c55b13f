package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"tenon.sh/tenon/internal/deviceplugin"
)

type devicePluginFlags struct {
	paths                  []string
	catalog, output, image string
}

func newDevicePluginCommand() *cobra.Command {
	var o devicePluginFlags
	cmd := &cobra.Command{
		Use:   "device-plugin -f FILE|DIR|- ...",
		Short: "Print the NVIDIA device plugin's DaemonSet for some NodePools or eksctl node groups",
		Long: `Print a DaemonSet that runs NVIDIA's device plugin on the NVIDIA nodes of some
NodePools or eksctl node groups, whatever their taints, and on no other nodes.
It needs no cluster. Give it all of a cluster's pools, classes and groups at once.

If no node needs the DaemonSet, it prints only the reasons, on standard error.
The exit code is 0 either way, and 2 for bad input.`,
		Example: `  tenon device-plugin -f cluster.yaml | kubectl apply -f -
  kubectl get nodepools,ec2nodeclasses -o json | tenon device-plugin -f -`,
		RunE: func(cmd *cobra.Command, args []string) error {
			// A shell expands "-f *.yaml" into one flag and more arguments.
			o.paths = append(o.paths, args...)
			return o.run(cmd.Context(), Streams{In: cmd.InOrStdin(), Out: cmd.OutOrStdout(), Err: cmd.ErrOrStderr()})
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&o.paths, "filename", "f", nil, "read this `path`: a file, a directory, or - for standard input (repeatable)")
	flags.StringVar(&o.catalog, "catalog", "", "take instance types from this `file`")
	flags.StringVarP(&o.output, "output", "o", "yaml", "the `format` to print: yaml or json")
	flags.StringVar(&o.image, "image", deviceplugin.DefaultImage, "the plugin's container `image`")
	completeWith(cmd, "output", "yaml", "json")
	return cmd
}

func (o devicePluginFlags) validate() error {
	switch {
	case len(o.paths) == 0:
		return errors.New("nothing to read; name a file or directory with -f, or standard input with -f -")
	case o.output != "yaml" && o.output != "json":
		return fmt.Errorf("--output is %q; write yaml or json", o.output)
	case o.image == "" || strings.ContainsFunc(o.image, unicode.IsSpace):
		return fmt.Errorf("--image is %q; write a reference such as %s", o.image, deviceplugin.DefaultImage)
	}
	return nil
}

func (o devicePluginFlags) run(ctx context.Context, streams Streams) error {
	if err := o.validate(); err != nil {
		return badInput(err)
	}
	survey, err := interruptible(ctx, func() (*pluginSurvey, error) {
		survey := &pluginSurvey{}
		return survey, badInput(survey.read(o, streams.In))
	})
	if err != nil {
		return err
	}
	writeRemarks(streams.Err, "note", survey.Notes...)
	writeRemarks(streams.Err, "warning", survey.warnings...)
	if len(survey.groups) > 0 {
		return writeDaemonSet(streams.Out, deviceplugin.DaemonSet(survey.groups, o.image), o.output)
	}
	if len(survey.warnings) > 0 {
		fmt.Fprintln(streams.Err, "No DaemonSet is needed, unless by a group that is left out.")
	} else {
		fmt.Fprintln(streams.Err, "No DaemonSet is needed.")
	}
	return nil
}

func writeDaemonSet(w io.Writer, daemonSet *appsv1.DaemonSet, format string) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(daemonSet)
	if err != nil {
		return err
	}
	delete(fields, "status")
	if format == "json" {
		return writeJSON(w, fields)
	}
	text, err := yaml.Marshal(fields)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}
