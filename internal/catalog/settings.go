package catalog

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/bootstrap"
	"tenon.sh/tenon/internal/model"
	"tenon.sh/tenon/internal/taint"
)

// Settings are the choices that decide how much of an EC2 instance pods can
// use, wherever they were made. The zero value is AL2023 with its defaults.
type Settings struct {
	Family awsv1.AMIFamily
	// MaxPods replaces the limit that network interfaces set.
	MaxPods *int64
	// MaxPodsExpression does so too, by nodeadm's formula, and sizes kube-reserved even where MaxPods is set.
	MaxPodsExpression string
	PodsPerCore       int64
	// Each entry of these three replaces the default for its resource alone.
	KubeReserved   model.Resources
	SystemReserved model.Resources
	EvictionHard   map[corev1.ResourceName]Threshold
	// ReservedCPUs, in order, replace the CPU of both reservations.
	ReservedCPUs []int
	// DiskBytes is the size of the kubelet's disk; 0 means the family's default.
	DiskBytes int64
	// RAID0 puts ephemeral storage on local disks, where a type has them.
	RAID0 bool
	// EFAs is the number of EFA interfaces attached; nil means all that a type takes.
	EFAs *int64
	// ReservedInterfaces on the first network card give no addresses to pods.
	ReservedInterfaces int64
	GPU                bootstrap.GPU
	// Taints are the user data's own.
	Taints []corev1.Taint
}

// Threshold is an eviction level: an amount, or a percentage of capacity.
type Threshold struct {
	Amount  int64
	Percent float64
}

// ParseThreshold reads a kubelet's eviction threshold for a resource, such as 100Mi or 10%.
func ParseThreshold(name corev1.ResourceName, text string) (Threshold, error) {
	number, isPercent := strings.CutSuffix(text, "%")
	if !isPercent {
		amount, err := parseAmount(name, text)
		return Threshold{Amount: amount}, err
	}
	percent, err := strconv.ParseFloat(number, 64)
	if err != nil || math.IsNaN(percent) || percent < 0 || percent > 100 {
		return Threshold{}, fmt.Errorf("%.80q is not a percentage from 0%% to 100%%", text)
	}
	if percent == 100 { // The kubelet's way to turn a signal off.
		return Threshold{}, nil
	}
	return Threshold{Percent: percent}, nil
}

func (t Threshold) of(capacity int64) int64 {
	return t.Amount + int64(math.Ceil(float64(capacity)*t.Percent/100))
}

// SettingsOf gathers the settings that a class's fields and its merged user data make.
func SettingsOf(class *awsv1.EC2NodeClass) (Settings, error) {
	// spec.kubelet is checked alone first, so that a fault in it is not blamed on the user data.
	if err := new(Settings).readKubelet(bootstrap.DeclaredKubelet(class)); err != nil {
		return Settings{}, fmt.Errorf("spec.kubelet.%w", err)
	}
	node, err := bootstrap.Preview(class)
	if err != nil {
		return Settings{}, err
	}
	return SettingsGiven(class, node)
}

// SettingsGiven is SettingsOf for a class whose user data has been read already.
func SettingsGiven(class *awsv1.EC2NodeClass, node bootstrap.Node) (Settings, error) {
	s, err := settingsFor(class, node)
	// Custom user data spells out its pools' taints too, and nothing tells which of them stay.
	if own := (taint.Declared{}).OfKind(node.Taints, taint.KindUndeclared); len(own) > 0 && class.Family() != awsv1.AMIFamilyCustom {
		s.Taints = own
	}
	return s, err
}

// Objection returns a condition's reason and message if no node could be launched with the class's settings.
func Objection(class *awsv1.EC2NodeClass) (reason, message string) {
	_, err := SettingsOf(class)
	_, misspelt := errors.AsType[*bootstrap.SyntaxError](err)
	switch {
	case err == nil:
		return "", ""
	case errors.Is(err, bootstrap.ErrTooLarge):
		return "UserDataSizeLimitExceeded", err.Error()
	case misspelt:
		return "InvalidUserData", err.Error()
	default:
		return "InvalidKubeletConfiguration", err.Error()
	}
}

func settingsFor(class *awsv1.EC2NodeClass, node bootstrap.Node) (Settings, error) {
	s := Settings{
		GPU:       node.GPU,
		Family:    class.Family(),
		DiskBytes: kubeletDiskBytes(class.Family(), class.Spec.BlockDeviceMappings),
		RAID0:     class.Spec.InstanceStorePolicy == awsv1.InstanceStorePolicyRAID0,
	}
	if node.Bottlerocket {
		s.Family = awsv1.AMIFamilyBottlerocket
	}
	if len(class.Spec.NetworkInterfaces) > 0 {
		s.EFAs = new(int64(0))
	}
	for _, nic := range class.Spec.NetworkInterfaces {
		if nic.InterfaceType == awsv1.InterfaceTypeEFAOnly {
			*s.EFAs++
			if nic.NetworkCardIndex == 0 {
				s.ReservedInterfaces++
			}
		}
	}
	if err := s.readKubelet(node.Kubelet); err != nil {
		return Settings{}, fmt.Errorf("spec.userData: %w", err)
	}
	return s, nil
}

func (s *Settings) readKubelet(kubelet bootstrap.Kubelet) (err error) {
	s.MaxPods, s.MaxPodsExpression, s.PodsPerCore = kubelet.MaxPods, kubelet.MaxPodsExpression, kubelet.PodsPerCore
	if _, err := s.networkPods(); err != nil {
		return fmt.Errorf("maxPodsExpression: %w", err)
	}
	if s.ReservedCPUs, err = bootstrap.ParseCPUs(kubelet.ReservedCPUs); err != nil {
		return fmt.Errorf("reservedSystemCPUs: %w", err)
	}
	if s.KubeReserved, err = parseReserved(kubelet.KubeReserved); err != nil {
		return fmt.Errorf("kubeReserved.%w", err)
	}
	if s.SystemReserved, err = parseReserved(kubelet.SystemReserved); err != nil {
		return fmt.Errorf("systemReserved.%w", err)
	}
	for _, signal := range []struct {
		key  string
		name corev1.ResourceName
	}{{"memory.available", corev1.ResourceMemory}, {"nodefs.available", corev1.ResourceEphemeralStorage}} {
		text, ok := kubelet.EvictionHard[signal.key]
		if !ok {
			continue
		}
		if s.EvictionHard == nil {
			s.EvictionHard = map[corev1.ResourceName]Threshold{}
		}
		if s.EvictionHard[signal.name], err = ParseThreshold(signal.name, text); err != nil {
			return fmt.Errorf("evictionHard.%s: %w", signal.key, err)
		}
	}
	return nil
}

func parseReserved(texts map[string]string) (reserved model.Resources, err error) {
	for _, name := range reservable() {
		text, ok := texts[string(name)]
		if !ok {
			continue
		}
		if reserved == nil {
			reserved = model.Resources{}
		}
		if reserved[name], err = parseAmount(name, text); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return reserved, nil
}

// kubeletDiskBytes returns the size of the mapping that holds the kubelet's data, or 0.
func kubeletDiskBytes(family awsv1.AMIFamily, mappings []awsv1.BlockDeviceMapping) int64 {
	device := "/dev/xvda"
	switch {
	case family == awsv1.AMIFamilyBottlerocket:
		device = "/dev/xvdb"
	case family.IsWindows():
		device = "/dev/sda1"
	}
	var size int64
	for i, mapping := range mappings {
		if mapping.EBS == nil || mapping.EBS.VolumeSize == nil {
			continue
		}
		if mapping.RootVolume {
			return mapping.EBS.VolumeSize.Value()
		}
		holdsData := mapping.DeviceName == device
		if family == awsv1.AMIFamilyCustom { // Its devices are not known, so the last is taken.
			holdsData = i == len(mappings)-1
		}
		if holdsData {
			size = mapping.EBS.VolumeSize.Value()
		}
	}
	return size
}

// areDefaults reports whether the settings leave every figure of a catalog as it is.
func (s Settings) areDefaults() bool {
	if s.Family.IsWindows() || s.Family == awsv1.AMIFamilyBottlerocket {
		return false
	}
	s.Family = ""
	return reflect.ValueOf(s).IsZero()
}
