package lint

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/deviceplugin"
	"tenon.sh/tenon/internal/fit"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/plan"
	"tenon.sh/tenon/internal/taint"
)

const tolerationsField = "spec.template.spec.tolerations"

func (l *linter) misplacedStartupTaints(p pool) {
	for i, t := range p.stored.Spec.Template.Spec.Taints {
		if taint.LooksLikeStartup(t) {
			l.report(Error, "startup-taint-in-taints", at(p.document, "spec.template.spec.taints[%d]", i),
				t.ToString()+" is removed by an agent, but counts here as a taint that stays, so pods that do not tolerate it get no node", taint.Remedy(t))
		}
	}
}

// selects reports whether a pod's node selector and affinity allow any of the pool's nodes.
func (p pool) selects(shape *model.Shape) bool {
	return slices.ContainsFunc(p.offers, func(offer fit.Offer) bool { return shape.NodeTerms.Match(offer.Label) })
}

// repelling returns the taints that keep a pod off.
func repelling(shape *model.Shape, taints []corev1.Taint) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(taints), func(t corev1.Taint) bool {
		return t.Effect == corev1.TaintEffectPreferNoSchedule || taint.Tolerated(shape.Tolerations, t)
	})
}

// runs reports whether a DaemonSet's pod can run on some node of the pool that has these taints.
func (p pool) runs(d model.DaemonSet, taints []corev1.Taint) bool {
	return p.selects(d.Shape) && len(repelling(d.Shape, taints)) == 0
}

func spell(taints []corev1.Taint, each func(corev1.Taint) string) string {
	var texts []string
	for _, t := range taints {
		texts = append(texts, each(t))
	}
	return strings.Join(texts, ", ")
}

func taintText(t corev1.Taint) string { return t.ToString() }

// stuckTaints returns the startup taints that have an agent and yet stay. It lets each agent run in turn, so that
// two that wait for each other are found too.
func (p pool) stuckTaints(daemonSets []model.DaemonSet) []corev1.Taint {
	left := slices.Clone(p.StartupTaints)
	for {
		before, onNode := len(left), slices.Concat(p.Taints, left)
		left = slices.DeleteFunc(left, func(t corev1.Taint) bool {
			removers := taint.Removers(t, daemonSets)
			return len(removers) == 0 || slices.ContainsFunc(removers, func(d model.DaemonSet) bool { return p.runs(d, onNode) })
		})
		if len(left) == before {
			return left
		}
	}
}

func (l *linter) startupTaintRemovers(p pool) {
	const rule, field = "startup-taint-unreachable", "spec.template.spec.startupTaints[%d]"
	all := l.snapshot.DaemonSets
	left := p.stuckTaints(all)
	for i, t := range p.StartupTaints {
		removers, where := taint.Removers(t, all), at(p.document, field, i)
		if !taint.Has(left, t) {
			reaches := func(d model.DaemonSet) bool { return p.runs(d, append(slices.Clone(p.Taints), t)) }
			if len(removers) == 0 && len(all) > 0 && !slices.ContainsFunc(all, reaches) {
				l.report(Warning, rule, where, "no DaemonSet in the input can run on a node that has "+t.ToString()+"; unless something else removes it, no node of the pool starts",
					"add "+taint.TolerationFor(t)+" to its agent's tolerations, or drop the taint")
			}
			continue
		}
		agent := removers[max(0, slices.IndexFunc(removers, func(d model.DaemonSet) bool { return p.selects(d.Shape) }))]
		message := fmt.Sprintf("no node of the pool can start: DaemonSet %s/%s would remove %s, but ", agent.Shape.Namespace, agent.Name, t.ToString())
		if p.selects(agent.Shape) {
			missing := repelling(agent.Shape, slices.Concat(p.Taints, left))
			l.report(Error, rule, where, message+"does not tolerate "+spell(missing, taintText), "add "+spell(missing, taint.TolerationFor)+" to the DaemonSet's tolerations")
		} else {
			l.report(Error, rule, where, message+"selects none of the pool's nodes", "label the pool to match the DaemonSet's selector, or drop the taint")
		}
	}
}

func (d daemonSet) isNVIDIAPlugin() bool {
	return deviceplugin.IsPlugin(&d.document.Object.(*appsv1.DaemonSet).Spec.Template.Spec)
}

func (l *linter) daemonSetsKeptOff(p pool) {
	for _, d := range l.daemonSets {
		if missing := repelling(d.Shape, p.Taints); len(missing) > 0 && !d.isNVIDIAPlugin() && p.selects(d.Shape) {
			l.report(Warning, "daemonset-kept-off", at(d.document, tolerationsField),
				"it selects the nodes of NodePool "+p.Name+", but does not tolerate "+spell(missing, taintText)+", so it runs on none of them",
				"add "+spell(missing, taint.TolerationFor)+" to its tolerations, or leave the pool out by node affinity")
		}
	}
}

func (l *linter) devicePlugin(p pool) {
	var plugins []model.DaemonSet
	for _, d := range l.daemonSets {
		if d.isNVIDIAPlugin() {
			plugins = append(plugins, d.DaemonSet)
		}
	}
	onlyGPUs := !slices.ContainsFunc(p.offers, func(offer fit.Offer) bool { return !deviceplugin.CountsGPUs(offer.Type.Capacity) })
	// Files without DaemonSets are not the whole of a cluster, and a general pool may never launch a GPU.
	if len(plugins) == 0 && (!onlyGPUs || len(l.daemonSets) == 0) || !deviceplugin.LaunchesNVIDIA(p.Pool) {
		return
	}
	severity := Warning
	if onlyGPUs && len(plugins) > 0 {
		severity = Error
	}
	for _, offer := range p.offers {
		if !deviceplugin.CountsGPUs(offer.Type.Capacity) || offer.Type.BundledGPUPlugin {
			continue
		}
		if obstacle := deviceplugin.Obstacle(plugins, offer.Label, p.Taints); obstacle != "" {
			message, fix := splitAdvice(obstacle)
			l.report(severity, "device-plugin-kept-off", at(p.document, "spec.template.spec.taints"), "no NVIDIA device plugin can run on the pool's GPU nodes: "+message, fix)
			return
		}
	}
}

func (l *linter) reservations(p pool) {
	declared := taint.Declared{Taints: p.Taints, StartupTaints: p.StartupTaints}
	for _, d := range l.daemonSets {
		const rule = "reservation-skipped"
		told := slices.ContainsFunc(l.findings, func(f Finding) bool { return f.Rule == rule && f.Object == title(d.document) })
		holdsUp := func(offer fit.Offer) bool {
			return plan.StartObstacle(offer.Label, declared, []model.DaemonSet{d.DaemonSet}) != ""
		}
		if !told && slices.ContainsFunc(p.offers, holdsUp) {
			l.report(Info, rule, at(d.document, tolerationsField), "a node's start may wait for it, so the nodes that it runs on are not reserved for their pods, which can cost more",
				"add {key: "+taint.KeyReserved+", operator: Exists} to its tolerations")
		}
	}
}
