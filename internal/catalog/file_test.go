package catalog

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/model"
)

const (
	ec2Sample = `{"region": "eu-central-1", "zones": ["z1", "z2"], "instanceTypes": [
{"name": "box", "labels": {"size": "s"}, "onDemandPrice": 0.5,
 "capacity": {"cpu": 4, "memory": "8Gi", "pods": 20}, "allocatable": {"cpu": 3.5, "memory": "7Gi", "pods": "20"}}]}`
	kwokSample = `[{"NAME": "m5.xlarge", "architecture": "arm64", "operatingSystems": ["linux", "windows"], "resources": {"cpu": "4", "memory": "8Gi"},
 "offerings": [{"Price": 0.5, "Available": false, "Requirements": [
   {"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["spot"]},
   {"key": "topology.kubernetes.io/zone", "operator": "In", "values": ["z1", "z2"]}]},
  {"price": 1, "zone": "z1", "capacityType": "on-demand"}]}]`
)

func loadText(t *testing.T, text string) (*Catalog, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "types.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func gzipped(text string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func TestFileServesBothKindsHoweverItWasSaved(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(ec2Sample)
	windows := "\ufeff" + strings.ReplaceAll(ec2Sample, "\n", "\r\n")
	for name, text := range map[string]string{"plain": ec2Sample, "BOM and CRLF": windows, "gzip": gzipped(windows), "UTF-16": utf16} {
		c, err := loadText(t, text)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		ec2, _ := c.InstanceTypes(ec2Ref(), classOf(t, ""))
		kwok, _ := c.InstanceTypes(kwokRef(), nil)
		if got := figures(ec2[0]); got != "20 3500m 7Gi 0" || kwok[0] != ec2[0] || ec2[0].Offerings[3].Labels[awsv1.LabelZoneID] != "euc1-az2" {
			t.Errorf("%s: read %s with offerings %v", name, got, ec2[0].Offerings)
		}
		if types, _ := c.InstanceTypes(ec2Ref(), classOf(t, "kubelet: {maxPods: 5}")); figures(types[0]) != "5 3500m 7Gi 0" {
			t.Errorf("%s: maxPods changed more than pods: %s", name, figures(types[0]))
		}
	}
}

func TestKWOKFile(t *testing.T) {
	c, err := loadText(t, kwokSample)
	if err != nil {
		t.Fatal(err)
	}
	types, _ := c.InstanceTypes(kwokRef(), nil)
	it := types[0]
	if figures(it) != "110 3900m 8182Mi 0" || it.Labels["karpenter.kwok.sh/instance-family"] != "m5" || it.Labels["karpenter.kwok.sh/instance-size"] != "xlarge" {
		t.Errorf("read %s with labels %v", figures(it), it.Labels)
	}
	linux := model.Order{Requirements: model.Requirements{model.In(corev1.LabelOSStable, "linux")}}
	if choices := linux.Choices(types); len(choices) != 3 || len(it.Offerings) != 6 {
		t.Errorf("offerings = %v", it.Offerings)
	}
}

func TestBadFiles(t *testing.T) {
	edit := func(text, from, to string) string { return strings.Replace(text, from, to, 1) }
	for want, text := range map[string]string{
		"want JSON":                                       "",
		"line 2: not valid JSON":                          edit(ec2Sample, `"box",`, `"box"`),
		"larger than the limit":                           gzipped(strings.Repeat(" ", MaxFileBytes+1)),
		"unexpected EOF":                                  gzipped(ec2Sample)[:40],
		"has 0 instance types":                            "[]",
		"zones: has 0 zones":                              edit(ec2Sample, `"zones"`, `"zone"`),
		"zones[1]: z1 is listed twice":                    edit(ec2Sample, "z2", "z1"),
		"instanceTypes[0]: name: missing":                 edit(ec2Sample, `"name"`, `"title"`),
		"instanceTypes[0] (box): onDemandPrice: missing":  edit(ec2Sample, "onDemandPrice", "price"),
		"(box): onDemandPrice: want a number":             edit(ec2Sample, "0.5", `"cheap"`),
		"(box): onDemandPrice: -1 is not between":         edit(ec2Sample, "0.5", "-1"),
		`(box): capacity.memory: "8GB" is not a quantity`: edit(ec2Sample, "8Gi", "8GB"),
		`(box): capacity.memory: "1e-999999999" is not`:   edit(ec2Sample, "8Gi", "1e-999999999"),
		"(box): allocatable.memory: 9Gi is more than":     edit(ec2Sample, "7Gi", "9Gi"),
		`(box): labels: "size" with the value "a b"`:      edit(ec2Sample, `"s"`, `"a b"`),
		"[0] (m5.xlarge): resources.cpu: missing":         edit(kwokSample, `"cpu"`, `"cores"`),
		"(m5.xlarge): offerings[0].Requirements[0]: has":  edit(kwokSample, `"In"`, `"Exists"`),
		"offerings[1].Requirements: add one for topology": edit(kwokSample, `"zone": "z1",`, ""),
		"[1] (m5.xlarge): name: already used by entry 0":  strings.TrimSuffix(kwokSample, "]") + "," + kwokSample[1:],
	} {
		if _, err := loadText(t, text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "types.json: ") {
			t.Errorf("got %v, want the file's name and %q", err, want)
		}
	}
}
