// Package shadow logs and exports what Tenon would do with a cluster that something else scales.
package shadow

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"k8s.io/utils/clock"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/cloud"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/live"
	"tenon.sh/tenon/internal/manifest"
	"tenon.sh/tenon/internal/metrics"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/offline"
)

// Watcher makes one plan at each Look.
type Watcher struct {
	Cluster *live.Cluster
	Catalog *catalog.Catalog
	// Cloud, if set, answers in the catalog's place.
	Cloud    func(context.Context, karpv1.NodeClassReference) ([]*model.InstanceType, error)
	Options  offline.Options
	Features ingest.Features
	Clock    clock.PassiveClock
	Log      *slog.Logger
	Metrics  metrics.Shadow

	// said has the lines of the last look, so that each is logged once for as long as it holds.
	said map[string]bool
}

// Look plans, exports the result, and logs what is new in it.
func (w *Watcher) Look(ctx context.Context) {
	outlook, notes, err := w.plan(ctx)
	if err != nil {
		if ctx.Err() == nil {
			w.Log.Error("could not plan", "error", err)
		}
		return
	}
	earlier := w.said
	w.said = map[string]bool{}
	say := func(message string, attrs ...any) {
		line := fmt.Sprintln(message, attrs)
		if !earlier[line] && !w.said[line] {
			w.Log.Info(message, attrs...)
		}
		w.said[line] = true
	}
	for _, note := range notes {
		say("note", "detail", note)
	}
	launches := map[[4]string]int{}
	for _, node := range outlook.NewNodes {
		launches[[4]string{node.Pool.Name, node.Type.Name, node.Offering.Zone, node.Offering.CapacityType}]++
	}
	for _, kind := range slices.SortedFunc(maps.Keys(launches), func(a, b [4]string) int { return slices.Compare(a[:], b[:]) }) {
		say("would launch", "nodepool", kind[0], "instance-type", kind[1], "zone", kind[2], "capacity-type", kind[3], "nodes", launches[kind])
	}
	for _, removal := range outlook.Removed {
		say("would remove", "node", removal.Node.Name, "reason", removal.Reason, "hourly-price", removal.Price.Dollars())
	}
	for _, refusal := range outlook.Unschedulable {
		say("would find no place", "pod", refusal.Pod.Key(), "reason", refusal.Reason.String())
	}
	f := &metrics.Forecast{
		At: w.Clock.Now(), Cost: outlook.CostBefore.Dollars(), CostAtRest: outlook.CostAfter.Dollars(),
		Launches: len(outlook.NewNodes), Removals: len(outlook.Removed), Evictions: outlook.Evictions, Unplaced: len(outlook.Unschedulable),
	}
	say("would come to rest", "hourly-cost", f.Cost, "hourly-cost-after", f.CostAtRest, "hourly-saving", (outlook.CostBefore - outlook.CostAfter).Dollars(),
		"launches", f.Launches, "removals", f.Removals, "evictions", f.Evictions)
	w.Metrics.Latest.Store(f)
}

func (w *Watcher) plan(ctx context.Context) (*offline.Outlook, []string, error) {
	objects, err := w.Cluster.Objects(ctx)
	if err != nil {
		return nil, nil, err
	}
	input, err := manifest.Sources{Live: objects, Features: w.Features}.Read(manifest.DefaultLimits())
	if err != nil {
		return nil, nil, err
	}
	cluster, err := offline.New(input, w.Catalog, w.Clock.Now())
	if err != nil {
		return nil, nil, err
	}
	if w.Cloud != nil {
		cluster.Cloud = func(ref karpv1.NodeClassReference) ([]*model.InstanceType, error) {
			types, err := w.Cloud(ctx, ref)
			if errors.Is(err, cloud.ErrClassNotReady) {
				cluster.Note("%v", err)
				return nil, nil
			}
			return types, err
		}
	}
	outlook, err := cluster.Outlook(w.Options)
	return outlook, slices.Concat(w.Cluster.Notes, cluster.Notes), err
}
