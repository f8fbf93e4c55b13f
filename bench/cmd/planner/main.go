// Command planner gives Tenon's planner and Karpenter's scheduler the same
// workloads, and compares their time, memory and plans.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

type settings struct {
	catalog, only, chart, write string
	seed                        uint64
	runs                        int
	limit                       time.Duration
	skipKarpenter               bool
	files                       []string
}

func main() {
	var err error
	if order, isChild := os.LookupEnv(jobVariable); isChild {
		err = serve(order, os.Stdout)
	} else {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		err = run(ctx, parseFlags(os.Args[1:]), os.Stdout)
		stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "planner:", err)
		os.Exit(1)
	}
}

func parseFlags(args []string) settings {
	var s settings
	flags := flag.NewFlagSet("planner", flag.ExitOnError)
	flags.Usage = func() {
		fmt.Fprintln(flags.Output(), "usage: planner [flags] [FILE...]\n\nEach FILE is a workload, in place of the generated ones.")
		flags.PrintDefaults()
	}
	flags.StringVar(&s.catalog, "catalog", "", "take instance types and prices from this `file`")
	flags.StringVar(&s.only, "only", "", "run only the workloads with these comma-separated `names`")
	flags.StringVar(&s.chart, "chart", "", "write an SVG chart to this `file`")
	flags.StringVar(&s.write, "write", "", "save the generated workloads in this `directory`, and measure nothing")
	flags.Uint64Var(&s.seed, "seed", 1, "the seed of the generated workloads")
	flags.IntVar(&s.runs, "runs", 3, "report the median of this many runs; one of over "+longRun.String()+" is not repeated")
	flags.DurationVar(&s.limit, "limit", 5*time.Minute, "stop Karpenter after this long")
	flags.BoolVar(&s.skipKarpenter, "skip-karpenter", false, "measure only Tenon")
	_ = flags.Parse(args) // exits on error
	s.files = flags.Args()
	return s
}

func run(ctx context.Context, s settings, out io.Writer) error {
	switch {
	case s.runs < 1 || s.limit <= 0:
		return errors.New("-runs and -limit must be above zero")
	case s.write != "" && len(s.files) > 0:
		return errors.New("-write saves generated workloads, and takes no files")
	}
	sources, err := chooseSources(s)
	if err != nil {
		return err
	}
	if s.write != "" {
		return save(sources, s.write)
	}
	writeHeader(out)
	var rows []row
	for _, source := range sources {
		r, err := compare(ctx, source, s)
		if err != nil {
			return err
		}
		writeRow(out, r)
		rows = append(rows, r)
		// Redrawn for each row, so that an interrupted run still leaves a chart.
		if s.chart != "" {
			if err := os.WriteFile(s.chart, chart(rows), 0o644); err != nil {
				return err
			}
		}
	}
	writeFooter(out, rows, s.limit)
	return nil
}
