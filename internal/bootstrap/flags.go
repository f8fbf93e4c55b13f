package bootstrap

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"

	"tenon.sh/tenon/internal/taint"
)

const (
	flagLabels = "--node-labels"
	flagTaints = "--register-with-taints"

	// unknownText stands for what a script works out only when it runs.
	unknownText = "\uf8ff"
)

func labelsFlag(labels map[string]string) string { return mapFlag(flagLabels, "=", labels) }

func taintsFlag(taints []corev1.Taint) string {
	var items []string
	for _, t := range taints {
		items = append(items, t.ToString())
	}
	return flagTaints + `="` + strings.Join(items, ",") + `"`
}

func mapFlag(name, separator string, entries map[string]string) string {
	var items []string
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		items = append(items, key+separator+entries[key])
	}
	return name + `="` + strings.Join(items, ",") + `"`
}

func (s kubeletSetting) format(value settingValue) string {
	if s.kind == settingMap {
		return mapFlag(s.flag, s.separator, value)
	}
	return s.flag + "=" + value[""]
}

// kubeletFlags is what a kubelet makes of its command line.
type kubeletFlags struct {
	labels map[string]string
	// taints are those of the last flag; they displace the configuration's if hasTaints.
	taints    []corev1.Taint
	hasTaints bool
	// everyTaint has those of the earlier flags too.
	everyTaint []corev1.Taint
	values     settingValues
}

func newKubeletFlags() *kubeletFlags {
	return &kubeletFlags{labels: map[string]string{}, values: settingValues{}}
}

// flagWord is a word of a command line, and the place to blame for it.
type flagWord struct {
	text  string
	place excerpt
}

// splitFlags splits at white space and removes quotes, as systemd does.
func splitFlags(line string, place excerpt) ([]flagWord, error) {
	var words []flagWord
	var word strings.Builder
	var quote rune
	for _, r := range line + " " {
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case quote != 0 || !unicode.IsSpace(r):
			word.WriteRune(r)
		case word.Len() > 0:
			words = append(words, flagWord{word.String(), place})
			word.Reset()
		}
	}
	if quote != 0 {
		return nil, place.errorf("the quote %c in these kubelet flags is never closed", quote)
	}
	return words, nil
}

// parse reads more flags. Those that bear neither on registration nor on spec.kubelet are passed over.
func (f *kubeletFlags) parse(words []flagWord) error {
	settings := kubeletSettings()
	for i := 0; i < len(words); i++ {
		place := words[i].place
		name, value, hasValue := strings.Cut(words[i].text, "=")
		name = strings.ReplaceAll(name, "_", "-")
		known := slices.IndexFunc(settings, func(s kubeletSetting) bool { return s.flag == name })
		switch {
		case known < 0 && name != flagLabels && name != flagTaints:
			continue
		case hasValue:
		case known >= 0 && settings[known].kind == settingBool:
			value = "true"
		case i+1 == len(words):
			return place.errorf("%s has no value; write %s=VALUE", name, name)
		default:
			i++
			value = words[i].text
		}
		var err error
		switch name {
		case flagLabels:
			err = f.setLabels(value)
		case flagTaints:
			err = f.setTaints(value)
		default:
			err = f.set(settings[known], value)
		}
		if err != nil {
			return place.errorf("%s: %v", name, err)
		}
	}
	return nil
}

// knownItems splits a list, leaving out what cannot be known before boot.
func knownItems(list string) []string {
	var items []string
	for item := range strings.SplitSeq(list, ",") {
		if item = strings.TrimSpace(item); item != "" && !strings.Contains(item, unknownText) {
			items = append(items, item)
		}
	}
	return items
}

func (f *kubeletFlags) setLabels(list string) error {
	for _, item := range knownItems(list) {
		key, value, found := strings.Cut(item, "=")
		if !found {
			return fmt.Errorf("%q has no value; write key=value, or key= for an empty one", item)
		}
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if err := checkNodeLabel(key, value); err != nil {
			return err
		}
		f.labels[key] = value
	}
	return nil
}

func (f *kubeletFlags) setTaints(list string) error {
	taints, err := taint.ParseList(strings.Join(knownItems(list), ","))
	f.taints, f.hasTaints, f.everyTaint = taints, true, append(f.everyTaint, taints...)
	return err
}

func (f *kubeletFlags) set(s kubeletSetting, text string) error {
	if s.kind != settingMap && strings.Contains(text, unknownText) {
		return nil
	}
	value := settingValue{}
	switch s.kind {
	case settingInteger:
		n, err := strconv.ParseInt(text, 0, 32)
		if err != nil {
			return fmt.Errorf("%q is not a whole number", text)
		}
		value[""] = strconv.FormatInt(n, 10)
	case settingBool:
		b, err := strconv.ParseBool(text)
		if err != nil {
			return errors.New("must be true or false")
		}
		value[""] = strconv.FormatBool(b)
	case settingCPUs:
		if _, err := ParseCPUs(text); err != nil {
			return err
		}
		value[""] = text
	case settingList:
		value[""] = strings.Join(knownItems(f.values[s.field][""]+","+text), ",")
	case settingMap:
		for _, item := range knownItems(text) {
			key, entry, found := strings.Cut(item, s.separator)
			if !found {
				return fmt.Errorf("%q is not of the form name%svalue", item, s.separator)
			}
			value[strings.TrimSpace(key)] = s.canonical(strings.TrimSpace(entry))
		}
	}
	f.values.add(settingValues{s.field: value})
	return s.checkEntries(value)
}
