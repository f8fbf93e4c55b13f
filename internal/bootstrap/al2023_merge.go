package bootstrap

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	sigsyaml "sigs.k8s.io/yaml"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/taint"
)

// al2023Merge works out the NodeConfig that follows the user's.
type al2023Merge struct {
	request  Request
	declared settingValues
	user     nodeConfig
	flags    *kubeletFlags

	tree     map[string]any
	ownFlags []string
	warnings []Warning
}

func (m *al2023Merge) generate() ([]byte, error) {
	m.tree = map[string]any{"apiVersion": nodeConfigAPIVersion, "kind": nodeConfigKind}
	if err := m.cluster(); err != nil {
		return nil, err
	}
	if m.request.Class.Spec.InstanceStorePolicy == awsv1.InstanceStorePolicyRAID0 {
		m.own(pathStorage, "RAID0", "spec.instanceStorePolicy")
	}
	m.labels()
	m.taints()
	for _, s := range kubeletSettings() {
		m.setting(s)
	}
	m.defaults()
	m.put(pathFlags, m.ownFlags)
	return sigsyaml.Marshal(m.tree)
}

func (m *al2023Merge) put(path string, value any) {
	steps, table := strings.Split(path, "."), m.tree
	for _, step := range steps[:len(steps)-1] {
		inner, found := table[step].(map[string]any)
		if !found {
			inner = map[string]any{}
			table[step] = inner
		}
		table = inner
	}
	table[steps[len(steps)-1]] = value
}

func (m *al2023Merge) warn(key, format string, args ...any) {
	m.warnings = append(m.warnings, Warning{Key: key, Message: fmt.Sprintf(format, args...)})
}

// own writes a plain value over the user's.
func (m *al2023Merge) own(path, value, origin string) {
	m.put(path, value)
	if theirs := m.user.text[path]; theirs != "" && theirs != value {
		m.warn(path, "overridden; remove it, and set it in %s instead", origin)
	}
}

func (m *al2023Merge) cluster() error {
	cluster := m.request.Cluster
	if _, err := base64.StdEncoding.DecodeString(cluster.CABundle); err != nil {
		return fmt.Errorf("the cluster's CA bundle is not base64: %w", err)
	}
	for _, field := range []struct{ path, value, origin string }{
		{pathClusterName, cluster.Name, "Tenon's --cluster-name"},
		{pathEndpoint, cluster.Endpoint, "Tenon's --cluster-endpoint"},
		{pathCA, cluster.CABundle, "Tenon's --cluster-ca-bundle"},
		{pathCIDR, cluster.ServiceCIDR, "the cluster's own service CIDR"},
	} {
		if field.value != "" {
			m.own(field.path, field.value, field.origin)
		} else if m.user.text[field.path] == "" {
			return fmt.Errorf("nodeadm requires %s, and %s is not known", field.path, field.origin)
		}
	}
	return nil
}

func (m *al2023Merge) labels() {
	m.ownFlags = append(m.ownFlags, labelsFlag(m.request.Labels))
	for _, key := range slices.Sorted(maps.Keys(m.flags.labels)) {
		if ours, set := m.request.Labels[key]; set && ours != m.flags.labels[key] {
			m.warn(flagLabels+" "+key, "%q is overridden by %q; set it in the NodePool's spec.template.metadata.labels instead", m.flags.labels[key], ours)
		}
	}
}

func (m *al2023Merge) taints() {
	const instead = "set it in the NodePool's spec.template.spec.taints or startupTaints instead"
	declared := m.request.Taints.AtBoot()
	m.put(pathTaints, declared)
	union := slices.Clone(declared)
	// isNew warns of a taint that gives way to one with its key and effect, and reports whether there is none.
	isNew := func(key string, theirs corev1.Taint) bool {
		i := slices.IndexFunc(union, func(t corev1.Taint) bool { return taint.Same(t, theirs) })
		if i >= 0 && union[i].Value != theirs.Value {
			m.warn(key, "%s is overridden by %s; %s", theirs.ToString(), union[i].ToString(), instead)
		}
		return i < 0
	}
	for _, t := range m.flags.everyTaint {
		if isNew(flagTaints, t) {
			union = append(union, t)
			m.warn(flagTaints, "%s is kept, but the pool does not declare it, so it is planned with as a taint that stays; %s", t.ToString(), instead)
		}
	}
	for _, t := range m.user.taints {
		if isNew(pathTaints, t) {
			m.warn(pathTaints, "%q is dropped; %s", t.ToString(), instead)
		}
	}
	if m.flags.hasTaints {
		m.ownFlags = append(m.ownFlags, taintsFlag(union))
	}
}

// setting writes one field of spec.kubelet. A flag beats the configuration, so a flag of the user's is answered with a later one.
func (m *al2023Merge) setting(s kubeletSetting) {
	ours := m.declared[s.field]
	if ours == nil {
		return
	}
	m.put(pathConfig+"."+s.field, s.configValue(ours))
	m.warnOverridden(pathConfig+"."+s.field, s, m.user.config[s.field])
	theirs, hasFlag := m.flags.values[s.field]
	if !hasFlag {
		return
	}
	merged := maps.Clone(theirs)
	maps.Copy(merged, ours)
	if maps.Equal(merged, theirs) {
		return
	}
	m.ownFlags = append(m.ownFlags, s.format(merged))
	if s.kind == settingList {
		m.warn(s.flag, "the kubelet adds repeated uses of this flag up, so %q stays ahead of spec.kubelet.%s; remove the flag and list every address there", theirs[""], s.field)
		return
	}
	m.warnOverridden(s.flag, s, theirs)
}

func (m *al2023Merge) warnOverridden(name string, s kubeletSetting, theirs settingValue) {
	for _, key := range slices.Sorted(maps.Keys(theirs)) {
		if ours, set := m.declared[s.field][key]; set && ours != theirs[key] {
			m.warn(strings.TrimSpace(name+" "+key), "%q is overridden by %q; set it in spec.kubelet.%s instead", theirs[key], ours, s.field)
		}
	}
}

// defaults writes only what nobody has set.
func (m *al2023Merge) defaults() {
	defaults, theirs := settingValues{}, m.user.effective(m.flags)
	defaults.addDefaults(m.request)
	if m.user.text[pathExpression] != "" {
		delete(defaults, fieldMaxPods)
		if m.declared[fieldMaxPods] != nil {
			m.warn(pathExpression, "spec.kubelet.maxPods overrides it as the pod limit, and it only sizes the reserved memory; remove one of the two")
		}
	}
	for _, s := range kubeletSettings() {
		if value := defaults[s.field]; value != nil && m.declared[s.field] == nil && theirs[s.field] == nil {
			m.put(pathConfig+"."+s.field, s.configValue(value))
		}
	}
}
