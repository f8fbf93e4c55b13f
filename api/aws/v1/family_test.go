package v1

import "testing"

func TestFamily(t *testing.T) {
	for _, test := range []struct {
		alias        string
		stated, want AMIFamily
	}{
		{alias: "al2@latest", want: AMIFamilyAL2},
		{alias: "al2023@v20250915", want: AMIFamilyAL2023},
		{alias: "windows2022@latest", want: AMIFamilyWindows2022},
		{alias: "al2023@latest", stated: AMIFamilyCustom, want: AMIFamilyCustom},
		{stated: AMIFamilyBottlerocket, want: AMIFamilyBottlerocket},
		{want: AMIFamilyCustom},
	} {
		class := EC2NodeClass{Spec: EC2NodeClassSpec{
			AMIFamily:        test.stated,
			AMISelectorTerms: []AMISelectorTerm{{Alias: test.alias}},
		}}
		if got := class.Family(); got != test.want {
			t.Errorf("alias %q with amiFamily %q: got %q, want %q", test.alias, test.stated, got, test.want)
		}
	}
}
