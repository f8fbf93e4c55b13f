package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"tenon.sh/tenon/internal/explain"
	"tenon.sh/tenon/internal/offline"
	"tenon.sh/tenon/internal/phrase"
)

func newExplainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain pod|node NAME",
		Short: "Say why a pod waits, or why a node stays",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var namespace string
	pod := explainCommand(writePodStory, func(c *offline.Cluster, name string, options offline.Options) (*explain.Pod, error) {
		if own, rest, ok := strings.Cut(name, "/"); ok {
			namespace, name = own, rest
		}
		return explain.OfPod(c, namespace, name, options.Plan)
	})
	pod.Use, pod.Aliases = "pod [NAMESPACE/]NAME", []string{"pods", "po"}
	pod.Short = "Say what a pod waits for, or the smallest change that would get it a node"
	pod.Flags().StringVarP(&namespace, "namespace", "n", "", "the pod's namespace (default whichever has the name)")
	node := explainCommand(writeNodeStory, explain.OfNode)
	node.Use, node.Aliases = "node NAME", []string{"nodes", "no", "nodeclaim"}
	node.Short = "Say who owns each of a node's taints, and why the node stays"
	for _, sub := range []*cobra.Command{pod, node} {
		sub.Long = sub.Short + ".\n\n" + sourceHelp
		cmd.AddCommand(sub)
	}
	return cmd
}

// explainCommand returns a subcommand that finds the answer for one name, and writes it as a story or as JSON.
func explainCommand[T any](write func(story, T), find func(*offline.Cluster, string, offline.Options) (T, error)) *cobra.Command {
	var source sourceFlags
	var output outputFlag
	var planner outlookFlags
	cmd := &cobra.Command{
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 && len(source.paths) == 0 {
				return badInput(fmt.Errorf("one name at a time, and %q is a second", args[1]))
			}
			// A shell expands "-f *.yaml" into one flag and more arguments.
			source.paths = append(source.paths, args[1:]...)
			answer, err := ask(cmd, &source, func(c *offline.Cluster) (T, error) { return find(c, args[0], planner.options()) })
			if err != nil {
				return err
			}
			if output.isJSON() {
				return writeJSON(cmd.OutOrStdout(), answer)
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			write(story{table}, answer)
			return table.Flush()
		},
	}
	source.declare(cmd.Flags())
	output.declare(cmd, "text")
	planner.declare(cmd, &source)
	return cmd
}

// story is a column of headings beside their texts.
type story struct{ io.Writer }

// say leaves out a line with no text.
func (s story) say(heading, text string) {
	if text != "" {
		fmt.Fprintf(s, "%s\t%s\n", heading, phrase.Printable(text))
	}
}

func writePodStory(s story, p *explain.Pod) {
	s.say("Pod:", p.Pod)
	s.say("State:", string(p.State))
	if p.State == explain.PodUnschedulable {
		s.say("Nearest pool:", p.NodePool)
	} else {
		s.say("NodePool:", p.NodePool)
	}
	s.say("Why:", p.Reason)
	s.say("Node:", p.Node)
	s.say("Which waits for:", p.NodeWaitingFor)
	s.say("Fix:", p.Fix)
}

func writeNodeStory(s story, n *explain.Node) {
	s.say("Node:", n.Node)
	s.say("NodeClaim:", n.NodeClaim)
	s.say("NodePool:", n.NodePool)
	s.say("Phase:", n.Phase)
	if n.HourlyPrice > 0 {
		s.say("Price:", fmt.Sprintf("$%.4f an hour", n.HourlyPrice))
	}
	s.say("Waits for:", n.WaitingFor)
	s.say("Drift:", n.Drift)
	for _, t := range n.Taints {
		s.say("Taint:", t.Taint)
		s.say("  Owner:", t.Owner)
		s.say("  Removed by:", t.RemovedBy)
	}
	if n.Stays {
		s.say("Stays because:", n.Reason)
	} else {
		s.say("Goes:", n.Reason)
	}
	if !n.Until.IsZero() {
		s.say("Until:", n.Until.Format(time.RFC3339))
	}
}
