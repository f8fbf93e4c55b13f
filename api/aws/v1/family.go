package v1

import "strings"

// AMIFamily is a kind of machine image.
//
// +kubebuilder:validation:Enum=AL2;AL2023;Bottlerocket;Custom;Windows2019;Windows2022;Windows2025
// +kubebuilder:validation:MaxLength=16
type AMIFamily string

// The AMI families.
const (
	AMIFamilyAL2          AMIFamily = "AL2"
	AMIFamilyAL2023       AMIFamily = "AL2023"
	AMIFamilyBottlerocket AMIFamily = "Bottlerocket"
	AMIFamilyCustom       AMIFamily = "Custom"
	AMIFamilyWindows2019  AMIFamily = "Windows2019"
	AMIFamilyWindows2022  AMIFamily = "Windows2022"
	AMIFamilyWindows2025  AMIFamily = "Windows2025"
)

// IsWindows reports whether the family's images run Windows.
func (f AMIFamily) IsWindows() bool { return strings.HasPrefix(string(f), "Windows") }

// Family returns the family in effect: amiFamily if it is set, else the
// alias's, else Custom.
func (c *EC2NodeClass) Family() AMIFamily {
	if c.Spec.AMIFamily != "" {
		return c.Spec.AMIFamily
	}
	if family, _, ok := c.Alias(); ok {
		return family
	}
	return AMIFamilyCustom
}

// Alias returns the two halves of the class's AMI alias. ok is false if it has
// none, or one of an unknown family.
func (c *EC2NodeClass) Alias() (family AMIFamily, version string, ok bool) {
	for _, term := range c.Spec.AMISelectorTerms {
		name, version, _ := strings.Cut(term.Alias, "@")
		for _, family := range []AMIFamily{
			AMIFamilyAL2, AMIFamilyAL2023, AMIFamilyBottlerocket,
			AMIFamilyWindows2019, AMIFamilyWindows2022, AMIFamilyWindows2025,
		} {
			if strings.EqualFold(name, string(family)) {
				return family, version, true
			}
		}
	}
	return "", "", false
}
