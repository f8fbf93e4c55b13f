// Package lint finds the mistakes in pools, classes and workloads that cost money or keep nodes from coming or going.
// Each file has the rules on one subject.
package lint

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/ingest"
	"tenon.sh/tenon/internal/lifecycle"
	"tenon.sh/tenon/internal/manifest"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/offline"
)

// Severity is how much a finding matters.
type Severity string

// An error cannot work as written. A warning works, but seldom as it was meant to.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// Finding is an item of `tenon lint -o json`.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// File is "cluster", and Line 0, for an object of a live cluster.
	File    string `json:"file"`
	Line    int    `json:"line"`
	Object  string `json:"object"`
	Field   string `json:"field"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// Run applies every rule to a cluster that was read with manifest.Sources.Examine.
func Run(cluster *offline.Cluster) ([]Finding, error) {
	l := &linter{Cluster: cluster, findings: []Finding{}}
	l.fields()
	if err := l.prepare(); err != nil {
		return nil, err
	}
	for _, p := range l.pools {
		l.misplacedStartupTaints(p)
		l.budgets(p)
		l.staticLimit(p)
		if l.satisfiable(p) {
			l.startupTaintRemovers(p)
			l.daemonSetsKeptOff(p)
			l.devicePlugin(p)
			l.reservations(p)
		}
	}
	l.userData()
	for _, w := range l.workloads() {
		l.tolerations(w)
		l.fitsAPool(w)
	}
	l.pdbs()
	slices.SortStableFunc(l.findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return l.findings, nil
}

type linter struct {
	*offline.Cluster
	snapshot *model.Snapshot
	pools    []pool
	// market is the pools' offers with no node launched. It is made on first use.
	market *fit.Market
	// incomplete means that some pool could not be read, so that no workload can be said to fit none.
	incomplete bool
	daemonSets []daemonSet
	findings   []Finding
}

// pool is one that is valid, and whose class is.
type pool struct {
	*model.Pool
	document *manifest.Document
	stored   *karpv1.NodePool
	offers   []fit.Offer
}

type daemonSet struct {
	model.DaemonSet
	document *manifest.Document
}

// prepare gathers the pools, the snapshot and the DaemonSets that the rules look at.
func (l *linter) prepare() (err error) {
	var usable []*karpv1.NodePool
	for _, d := range l.Input.Documents {
		stored, ok := d.Object.(*karpv1.NodePool)
		if !ok {
			continue
		}
		types, err := l.InstanceTypes(stored.Spec.Template.Spec.NodeClassRef)
		if errors.Is(err, catalog.ErrUnknownKind) {
			l.Note("NodePool %s is left out: %v", stored.Name, err)
		}
		invalid := lifecycle.ValidatePool(stored)
		if invalid != nil {
			l.invalid(d, invalid)
		}
		if invalid != nil || err != nil { // A class's fault is reported on the class.
			l.incomplete = true
			continue
		}
		compact := ingest.Pool(stored, types)
		l.pools = append(l.pools, pool{compact, d, stored, fit.OffersOf(compact)})
		usable = append(usable, stored)
	}
	// No rule needs the claims, and one whose class is at fault would stop the snapshot.
	l.Input.Objects.NodeClaims = nil
	if l.snapshot, err = l.SnapshotWith(usable); err != nil {
		return err
	}
	// A workload fits a static pool if it fits a node that the pool could have.
	l.snapshot.Pools = append(l.snapshot.Pools, l.snapshot.Static...)
	for _, d := range l.Input.Documents {
		if d.Kind == "DaemonSet" && d.Object != nil {
			l.daemonSets = append(l.daemonSets, daemonSet{l.snapshot.DaemonSets[len(l.daemonSets)], d})
		}
	}
	return nil
}

// place is a field of a document.
type place struct {
	document *manifest.Document
	field    string
}

func at(d *manifest.Document, format string, args ...any) place {
	return place{d, fmt.Sprintf(format, args...)}
}

// report adds a finding. The caller may amend it through the result, until the next one is added.
func (l *linter) report(severity Severity, rule string, where place, message, fix string) *Finding {
	d := where.document
	finding := Finding{
		Rule: rule, Severity: severity, File: d.Source.File, Line: d.Line(where.field), Object: title(d), Field: where.field, Message: message, Fix: fix,
	}
	l.findings = append(l.findings, finding)
	return &l.findings[len(l.findings)-1]
}

func title(d *manifest.Document) string {
	if d.Namespace != "" {
		return d.Kind + " " + d.Namespace + "/" + d.Name
	}
	return d.Kind + " " + d.Name
}
