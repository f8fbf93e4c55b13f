package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"tenon.sh/tenon/internal/offline"
	"tenon.sh/tenon/internal/top"
)

type topFlags struct {
	source   sourceFlags
	output   outputFlag
	planner  outlookFlags
	once     bool
	interval time.Duration
}

func newTopCommand() *cobra.Command {
	var o topFlags
	cmd := &cobra.Command{
		Use:   "top",
		Short: "Watch nodes, their fill, price and phase, and pending pods",
		Long: `Watch a cluster's nodes and pending pods. With files, -o json, or no terminal, it prints once.

` + sourceHelp,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.source.paths = append(o.source.paths, args...)
			return o.run(cmd)
		},
	}
	o.source.declare(cmd.Flags())
	o.output.declare(cmd, "table")
	o.planner.declare(cmd, &o.source)
	cmd.Flags().BoolVar(&o.once, "once", false, "print once and exit")
	cmd.Flags().DurationVar(&o.interval, "interval", time.Second, "the time between frames")
	return cmd
}

func (o *topFlags) run(cmd *cobra.Command) error {
	if o.interval <= 0 {
		return badInput(fmt.Errorf("--interval is %s; write a time such as 2s", o.interval))
	}
	in, inIsFile := cmd.InOrStdin().(*os.File)
	out, outIsFile := cmd.OutOrStdout().(*os.File)
	onTerminal := inIsFile && outIsFile && term.IsTerminal(int(in.Fd())) && term.IsTerminal(int(out.Fd()))
	if onTerminal && !o.once && !o.output.isJSON() && len(o.source.paths) == 0 {
		return o.watch(cmd, in, out)
	}
	frame, err := ask(cmd, &o.source, func(c *offline.Cluster) (*top.Frame, error) { return top.Take(c, o.planner.plan) })
	if err != nil {
		return err
	}
	if o.output.isJSON() {
		return writeJSON(cmd.OutOrStdout(), frame)
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(new(top.Window).Lines(frame), "\n"))
	return err
}

func (o *topFlags) watch(cmd *cobra.Command, in, out *os.File) error {
	ctx := cmd.Context()
	connection, err := o.source.connect(ctx)
	if err != nil {
		return badInput(err)
	}
	if err := connection.Watch(ctx); err != nil {
		return err
	}
	before, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(int(in.Fd()), before) }()
	ticker := time.NewTicker(o.interval)
	defer ticker.Stop()
	size := func() (int, int) {
		if width, height, err := term.GetSize(int(out.Fd())); err == nil && width > 0 && height > 0 {
			return width, height
		}
		return 80, 24
	}
	return top.Screen{In: in, Out: out, Size: size}.Run(ctx, ticker.C, func() (*top.Frame, error) {
		cluster, err := o.source.read(ctx, connection, nil)
		if err != nil {
			return nil, err
		}
		return top.Take(cluster, o.planner.plan)
	})
}
