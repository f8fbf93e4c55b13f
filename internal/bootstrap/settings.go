package bootstrap

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"tenon.sh/tenon/internal/taint"
)

type settingKind int

const (
	settingInteger settingKind = iota
	settingBool
	settingList
	settingMap
	settingCPUs
)

// kubeletSetting is a field of the kubelet's configuration file. All but the reserved CPUs are in spec.kubelet too.
type kubeletSetting struct {
	field, flag string
	kind        settingKind
	// separator stands between a key and its value in the flag.
	separator string
}

const (
	fieldMaxPods        = "maxPods"
	fieldPodsPerCore    = "podsPerCore"
	fieldSystemReserved = "systemReserved"
	fieldKubeReserved   = "kubeReserved"
	fieldEvictionHard   = "evictionHard"
	fieldClusterDNS     = "clusterDNS"
	fieldReservedCPUs   = "reservedSystemCPUs"
)

// kubeletSettings are in the order in which their flags are written.
func kubeletSettings() []kubeletSetting {
	return []kubeletSetting{
		{fieldMaxPods, "--max-pods", settingInteger, ""},
		{fieldPodsPerCore, "--pods-per-core", settingInteger, ""},
		{fieldSystemReserved, "--system-reserved", settingMap, "="},
		{fieldKubeReserved, "--kube-reserved", settingMap, "="},
		{fieldEvictionHard, "--eviction-hard", settingMap, "<"},
		{"evictionSoft", "--eviction-soft", settingMap, "<"},
		{"evictionSoftGracePeriod", "--eviction-soft-grace-period", settingMap, "="},
		{"evictionMaxPodGracePeriod", "--eviction-max-pod-grace-period", settingInteger, ""},
		{"imageGCHighThresholdPercent", "--image-gc-high-threshold", settingInteger, ""},
		{"imageGCLowThresholdPercent", "--image-gc-low-threshold", settingInteger, ""},
		{"cpuCFSQuota", "--cpu-cfs-quota", settingBool, ""},
		{fieldClusterDNS, "--cluster-dns", settingList, ""},
		{fieldReservedCPUs, "--reserved-cpus", settingCPUs, ""},
	}
}

// settingValue holds a map's entries. Any other value is under the empty key, spelled as in its flag.
type settingValue map[string]string

// settingValues are by field. A setting that is not set has no entry.
type settingValues map[string]settingValue

// decode reads the setting's JSON. Its error says what was expected.
func (s kubeletSetting) decode(data []byte) (settingValue, error) {
	switch s.kind {
	case settingInteger:
		n, err := decodeAs[int32](data, "a whole number without quotes")
		return settingValue{"": strconv.Itoa(int(n))}, err
	case settingBool:
		b, err := decodeAs[bool](data, "true or false")
		return settingValue{"": strconv.FormatBool(b)}, err
	case settingCPUs:
		list, err := decodeAs[string](data, cpuListForm)
		if err == nil {
			_, err = ParseCPUs(list)
		}
		return settingValue{"": list}, err
	case settingList:
		items, err := decodeAs[[]string](data, "a list of strings")
		if len(items) == 0 {
			return nil, err
		}
		return settingValue{"": strings.Join(items, ",")}, err
	default:
		entries, err := decodeAs[settingValue](data, "a map of strings, with numbers in quotes")
		for key, value := range entries {
			entries[key] = s.canonical(value)
		}
		return entries, err
	}
}

func decodeAs[T any](data []byte, expected string) (T, error) {
	var value T
	if json.Unmarshal(data, &value) != nil {
		return value, fmt.Errorf("must be %s", expected)
	}
	return value, nil
}

// canonical spells equal grace periods alike.
func (s kubeletSetting) canonical(value string) string {
	if period, err := time.ParseDuration(value); err == nil && s.field == "evictionSoftGracePeriod" {
		return strings.Replace(period.String(), "µ", "u", 1)
	}
	return value
}

// configValue is the value as a configuration file has it.
func (s kubeletSetting) configValue(value settingValue) any {
	switch s.kind {
	case settingMap:
		return value
	case settingList:
		return strings.Split(value[""], ",")
	default:
		return json.RawMessage(value[""])
	}
}

// add merges later values in, key by key.
func (v settingValues) add(later settingValues) {
	for field, value := range later {
		if v[field] == nil {
			v[field] = settingValue{}
		}
		maps.Copy(v[field], value)
	}
}

func (v settingValues) kubelet() Kubelet {
	k := Kubelet{KubeReserved: v[fieldKubeReserved], SystemReserved: v[fieldSystemReserved], EvictionHard: v[fieldEvictionHard]}
	k.ReservedCPUs = v[fieldReservedCPUs][""]
	if n, err := strconv.ParseInt(v[fieldMaxPods][""], 10, 32); err == nil {
		k.MaxPods = &n
	}
	if n, err := strconv.ParseInt(v[fieldPodsPerCore][""], 10, 32); err == nil {
		k.PodsPerCore = n
	}
	return k
}

// flagSafe is what survives the second reading that systemd or a Windows service gives to kubelet flags, where no escape is portable.
var flagSafe = regexp.MustCompile(`^[\w./+-]+%?$`)

// declaredSettings returns what spec.kubelet sets, after checking that all of the request can be written down.
func declaredSettings(request Request) (settingValues, error) {
	if err := checkRequest(request); err != nil {
		return nil, err
	}
	data, err := json.Marshal(kubeletOf(request.Class))
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	declared := settingValues{}
	for _, s := range kubeletSettings() {
		if fields[s.field] == nil {
			continue
		}
		value, err := s.decode(fields[s.field])
		if err == nil {
			err = s.checkEntries(value)
		}
		if err != nil {
			return nil, fmt.Errorf("spec.kubelet.%s: %w", s.field, err)
		}
		if len(value) > 0 {
			declared[s.field] = value
		}
	}
	return declared, nil
}

func (s kubeletSetting) checkEntries(value settingValue) error {
	for _, key := range slices.Sorted(maps.Keys(value)) {
		if s.kind == settingMap && (!flagSafe.MatchString(key) || !flagSafe.MatchString(value[key])) {
			return fmt.Errorf("%q: %q cannot be passed to a kubelet; use a plain name with a quantity, percentage or duration", key, value[key])
		}
	}
	return nil
}

// addDefaults fills in the pod limit and the DNS address where they are not set.
func (v settingValues) addDefaults(request Request) {
	if v[fieldMaxPods] == nil && request.DefaultMaxPods > 0 {
		v[fieldMaxPods] = settingValue{"": strconv.FormatInt(request.DefaultMaxPods, 10)}
	}
	if v[fieldClusterDNS] == nil && request.Cluster.DNS != "" {
		v[fieldClusterDNS] = settingValue{"": request.Cluster.DNS}
	}
}

func checkRequest(request Request) error {
	cluster := request.Cluster
	for _, value := range []string{cluster.Name, cluster.Endpoint, cluster.CABundle, cluster.ServiceCIDR} {
		if !utf8.ValidString(value) || strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) }) {
			return fmt.Errorf("the cluster's name, endpoint, CA bundle and service CIDR must each be one line of printable text, and %q is not", value)
		}
	}
	if cluster.DNS != "" && !isAddress(cluster.DNS) {
		return fmt.Errorf("the cluster's DNS address %q is not an IP address", cluster.DNS)
	}
	for _, address := range kubeletOf(request.Class).ClusterDNS {
		if !isAddress(address) {
			return fmt.Errorf("spec.kubelet.clusterDNS: %q is not an IP address", address)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(request.Labels)) {
		if err := checkNodeLabel(key, request.Labels[key]); err != nil {
			return fmt.Errorf("the NodePool's labels: %w", err)
		}
	}
	for _, t := range request.Taints.AtBoot() {
		if !taint.Valid(t) {
			return fmt.Errorf("the NodePool's taints: %q is not a taint such as example.com/key=value:NoSchedule", t.ToString())
		}
	}
	return nil
}

func isAddress(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && address.Zone() == ""
}
