package deviceplugin

import (
	"testing"

	"tenon.sh/tenon/internal/catalog"
)

func TestNamedLikeNVIDIA(t *testing.T) {
	want := map[string]bool{
		"cg1.4xlarge": true, "g2.2xlarge": true, "g3s.xlarge": true, "p2.xlarge": true, "p3.16xlarge": true,
		"p6e-gb200.36xlarge": true, "u-p6e-gb200x72.metal": true, "g10.large": true,
		"g5ad.xlarge": false, "g10ad.xlarge": false, "c3.8xlarge": false, "gpu.large": false,
	}
	builtIn, err := catalog.Load("")
	if err != nil {
		t.Fatal(err)
	}
	types, err := builtIn.EC2Types(catalog.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	for _, known := range types {
		want[known.Name] = IsNVIDIA(known)
	}
	for name, want := range want {
		if got := NamedLikeNVIDIA(name); got != want {
			t.Errorf("NamedLikeNVIDIA(%q) = %t, want %t", name, got, want)
		}
	}
}
