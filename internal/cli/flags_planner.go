package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/offline"
	"tenon.sh/tenon/internal/plan"
)

// outlookFlags are those of `tenon run` that a command needs to decide as the controller would.
type outlookFlags struct {
	plan plan.Options
	featureFlags
}

func (o *outlookFlags) declare(cmd *cobra.Command, source *sourceFlags) {
	declarePlannerFlags(cmd.Flags(), &o.plan)
	o.featureFlags.declare(cmd.Flags())
	source.features = o.features
	completeWith(cmd, "min-values-policy", "Strict", "BestEffort")
	completeWith(cmd, "preference-policy", "Respect", "Ignore")
}

func (o *outlookFlags) options() offline.Options {
	return offline.Options{Plan: o.plan, SpotToSpot: o.gates.SpotToSpotConsolidation}
}

func declarePlannerFlags(set *pflag.FlagSet, options *plan.Options) {
	set.Var(policyFlag{&options.IgnorePreferences, "Respect", "Ignore"}, "preference-policy", "Respect or Ignore preferred affinities and ScheduleAnyway spreads")
	set.Var(policyFlag{&options.BestEffortMinValues, "Strict", "BestEffort"}, "min-values-policy",
		"Strict passes over a pool whose minValues a pod cannot meet; BestEffort lowers them")
	set.Var((*priceFlag)(&options.NodeOverhead), "node-hourly-overhead", "what each node costs besides its instance, such as disks and per-host licences")
}

// policyFlag is a choice of two words, the first of them the default.
type policyFlag struct {
	isOther      *bool
	usual, other string
}

func (policyFlag) Type() string { return "policy" }

func (p policyFlag) String() string {
	if p.isOther != nil && *p.isOther {
		return p.other
	}
	return p.usual
}

func (p policyFlag) Set(value string) error {
	if !strings.EqualFold(value, p.usual) && !strings.EqualFold(value, p.other) {
		return fmt.Errorf("write %s or %s", p.usual, p.other)
	}
	*p.isOther = strings.EqualFold(value, p.other)
	return nil
}

// priceFlag is dollars an hour.
type priceFlag model.Price

func (*priceFlag) Type() string { return "dollars" }

func (p *priceFlag) String() string { return model.Price(*p).String() }

func (p *priceFlag) Set(value string) error {
	dollars, err := strconv.ParseFloat(value, 64)
	inRange := dollars >= 0 && dollars <= 1000 // NaN is not.
	if err != nil || !inRange {
		return errors.New("write dollars an hour, from 0 to 1000, such as 0.02")
	}
	*p = priceFlag(model.PriceOf(dollars))
	return nil
}
