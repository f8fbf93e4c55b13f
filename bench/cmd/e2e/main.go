// Command e2e runs Tenon and Karpenter's KWOK controller in turn on a real
// control plane, through a scale-up, a scale-down and a drift of every node,
// and compares what they spend and how much they disturb.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

type settings struct {
	catalog, only, workloads, tenon, logs string
	seed                                  uint64
	lengths                               [phases]time.Duration
	churn                                 time.Duration
	files                                 []string
}

func main() {
	log.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, parseFlags(os.Args[1:]), os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		os.Exit(1)
	}
}

func parseFlags(args []string) settings {
	var s settings
	flags := flag.NewFlagSet("e2e", flag.ExitOnError)
	flags.Usage = func() {
		fmt.Fprintln(flags.Output(), "usage: e2e [flags] [FILE...]\n\nEach FILE is a workload, in place of the generated ones. Run it in bench/.")
		flags.PrintDefaults()
	}
	flags.StringVar(&s.catalog, "catalog", "", "take instance types and prices from this `file`")
	flags.StringVar(&s.only, "only", "tenon,karpenter,balanced", "run the contenders with these comma-separated `names`")
	flags.StringVar(&s.workloads, "workloads", "web-600,batch-3k", "generate the workloads with these comma-separated `names`")
	flags.StringVar(&s.tenon, "tenon", "", "run this `binary` instead of building Tenon")
	flags.StringVar(&s.logs, "logs", "", "keep each controller's log in this `directory`")
	flags.Uint64Var(&s.seed, "seed", 1, "the seed of the generated workloads and of the scale-down")
	flags.DurationVar(&s.lengths[scaleUp], "scale-up", 5*time.Minute, "the length of the first phase")
	flags.DurationVar(&s.lengths[scaleDown], "scale-down", 5*time.Minute, "the length of the second phase")
	flags.DurationVar(&s.lengths[drift], "drift", 150*time.Second, "the length of the third phase")
	flags.DurationVar(&s.churn, "churn", 0, "in place of the phases, put Tenon alone through this long a churn, in rounds of 10m")
	_ = flags.Parse(args) // exits on error
	s.files = flags.Args()
	return s
}

func run(ctx context.Context, s settings, out io.Writer) error {
	if min(s.lengths[scaleUp], s.lengths[scaleDown], s.lengths[drift]) <= 0 {
		return errors.New("-scale-up, -scale-down and -drift must be above zero")
	}
	if s.churn > 0 {
		s.only = "tenon"
	}
	contenders, err := chooseContenders(s.only)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "tenon-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	// Whatever can be wrong with the input shows before the first long run.
	scenarios, err := loadScenarios(s, scratch)
	if err != nil {
		return err
	}
	logs := scratch
	if s.logs != "" {
		logs = s.logs
	}
	if err := os.MkdirAll(logs, 0o755); err != nil {
		return err
	}
	programs, err := build(ctx, contenders, s.tenon, scratch)
	if err != nil {
		return err
	}

	for _, scenario := range scenarios {
		trials := make([]trial, len(contenders))
		for i, contender := range contenders {
			trials[i] = trial{scenario, contender, programs, filepath.Join(logs, scenario.name+"-"+contender.name+".log")}
		}
		if s.churn > 0 {
			err = trials[0].churn(ctx, s.churn, s.seed, out)
		} else {
			err = compare(ctx, trials, out)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", scenario.name, err)
		}
	}
	return nil
}

// compare runs the trials of one scenario in turn.
func compare(ctx context.Context, trials []trial, out io.Writer) error {
	writeHeader(out, trials[0].scenario)
	var results []*result
	for _, t := range trials {
		r, err := t.run(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", t.contender.title, err)
		}
		writeRow(out, t.scenario, r)
		results = append(results, r)
	}
	writeSeries(out, results)
	return nil
}
