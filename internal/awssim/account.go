package awssim

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const (
	// Region is the only one.
	Region = "us-east-1"
	// DefaultCluster is the name of the EKS cluster, and of its interruption queue.
	DefaultCluster = "tenon"

	accountID       = "111122223333"
	maxAccountBytes = 1 << 20
)

// Account is what exists in the simulated account, and how it misbehaves.
type Account struct {
	Cluster           string `json:"cluster"`
	KubernetesVersion string `json:"kubernetesVersion"`
	// Release is the version that aliases with @latest stand for.
	Release string `json:"release"`

	Subnets         []Subnet          `json:"subnets"`
	SecurityGroups  []SecurityGroup   `json:"securityGroups"`
	Images          []Image           `json:"images"`
	Parameters      map[string]string `json:"parameters,omitempty"`
	Reservations    []Reservation     `json:"reservations,omitempty"`
	PlacementGroups []PlacementGroup  `json:"placementGroups,omitempty"`
	// ShiftedZones are zone IDs.
	ShiftedZones []string `json:"shiftedZones,omitempty"`

	// SoldOut has patterns of type/zone/capacity-type, in which * stands for any text.
	SoldOut []string `json:"soldOut,omitempty"`
	// VCPUQuota bounds the running vCPUs of each capacity type. 0 means no bound.
	VCPUQuota int64 `json:"vcpuQuota,omitempty"`
	// Failing gives the error code that an action, such as GetParameter, answers with.
	Failing map[string]string `json:"failing,omitempty"`
	// RateFactor multiplies EC2's request rates.
	RateFactor float64 `json:"rateFactor"`

	BootDelay metav1.Duration `json:"bootDelay"`
	// VisibilityDelay is how long new instances and instance profiles are unknown to EC2's other calls.
	VisibilityDelay metav1.Duration `json:"visibilityDelay"`
}

// Subnet has Addresses, of which each instance takes one.
type Subnet struct {
	ID        string            `json:"id"`
	Zone      string            `json:"zone"`
	Addresses *int32            `json:"addresses,omitempty"`
	Tags      map[string]string `json:"tags,omitempty"`
}

// SecurityGroup is a security group.
type SecurityGroup struct {
	ID   string            `json:"id"`
	Name string            `json:"name,omitempty"`
	Tags map[string]string `json:"tags,omitempty"`
}

// Image is an AMI besides those that AWS publishes.
type Image struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	// Architecture is x86_64, unless it is arm64.
	Architecture string            `json:"architecture,omitempty"`
	Owner        string            `json:"owner,omitempty"`
	Created      time.Time         `json:"created,omitzero"`
	Deprecated   bool              `json:"deprecated,omitempty"`
	Tags         map[string]string `json:"tags,omitempty"`
}

// Reservation is a capacity reservation.
type Reservation struct {
	ID            string            `json:"id"`
	InstanceType  string            `json:"instanceType"`
	Zone          string            `json:"zone"`
	Count         int32             `json:"count"`
	CapacityBlock bool              `json:"capacityBlock,omitempty"`
	Interruptible bool              `json:"interruptible,omitempty"`
	Ends          *time.Time        `json:"ends,omitempty"`
	Tags          map[string]string `json:"tags,omitempty"`
}

// PlacementGroup has the strategy cluster, spread or partition.
type PlacementGroup struct {
	ID         string `json:"id"`
	Name       string `json:"name,omitempty"`
	Strategy   string `json:"strategy"`
	Partitions int32  `json:"partitions,omitempty"`
}

func zones() []string { return []string{Region + "a", Region + "b", Region + "c"} }

func zoneID(zone string) string { return fmt.Sprint("use1-az", 1+zone[len(zone)-1]-'a') }

// NewAccount returns one with a subnet in each zone and a security group, tagged for discovery, and an image for each architecture.
func NewAccount(cluster string) Account {
	// The second tag is the one that examples/ selects.
	discovery := map[string]string{"karpenter.sh/discovery": cluster, "cluster": "shop"}
	a := Account{
		Cluster: cluster, KubernetesVersion: "1.35", Release: "v20260701", RateFactor: 1,
		BootDelay: metav1.Duration{Duration: 2 * time.Second}, VisibilityDelay: metav1.Duration{Duration: time.Second},
		SecurityGroups: []SecurityGroup{{ID: "sg-1", Name: cluster + "-nodes", Tags: discovery}},
		Images:         []Image{{ID: "ami-123", Name: "custom-x86_64"}, {ID: "ami-456", Name: "custom-arm64", Architecture: "arm64"}},
	}
	for i, zone := range zones() {
		a.Subnets = append(a.Subnets, Subnet{ID: fmt.Sprint("subnet-", i+1), Zone: zone, Tags: discovery})
	}
	return a
}

// decoderPrefixes are what the layers of the YAML reader put before an error.
var decoderPrefixes = regexp.MustCompile(`^(error [^:]*: |while decoding JSON: |json: |yaml: )*`)

// ReadAccount reads YAML. Each field that it has replaces that of NewAccount.
func ReadAccount(from io.Reader) (Account, error) {
	text, err := io.ReadAll(io.LimitReader(from, maxAccountBytes+1))
	if err != nil {
		return Account{}, err
	}
	if len(text) > maxAccountBytes {
		return Account{}, errors.New("it is larger than 1 MiB")
	}
	if text, err = soleDocument(text); err != nil {
		return Account{}, err
	}
	var given Account
	if err := yaml.UnmarshalStrict(text, &given); err != nil {
		return Account{}, fmt.Errorf("%s; docs/aws-sandbox.md lists the fields", decoderPrefixes.ReplaceAllString(err.Error(), ""))
	}
	a := NewAccount(cmp.Or(given.Cluster, DefaultCluster))
	// A list that is decoded into would keep the fields that its new items leave out.
	if given.Subnets != nil {
		a.Subnets = nil
	}
	if given.SecurityGroups != nil {
		a.SecurityGroups = nil
	}
	if given.Images != nil {
		a.Images = nil
	}
	if err := yaml.Unmarshal(text, &a); err != nil {
		return Account{}, err
	}
	return a, a.check()
}

// soleDocument blanks out empty documents, so that lines keep their numbers.
func soleDocument(text []byte) ([]byte, error) {
	separator, content := regexp.MustCompile(`(?m)^---[ \t]*(#.*)?\r?$`), regexp.MustCompile(`(?m)^[ \t]*[^#\s]`)
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	documents := 0
	for _, part := range separator.Split(string(text), -1) {
		if content.MatchString(part) {
			documents++
		}
	}
	if documents > 1 {
		return nil, errors.New("it has several documents; put all fields in one")
	}
	return separator.ReplaceAll(text, nil), nil
}

func (a *Account) check() error {
	var errs []error
	want := func(field, value, pattern, example string) {
		if !regexp.MustCompile("^(" + pattern + ")$").MatchString(value) {
			errs = append(errs, fmt.Errorf("%s: %.80q is not one such as %s", field, value, example))
		}
	}
	anyZone := strings.Join(zones(), "|")
	want("cluster", a.Cluster, `[0-9A-Za-z][\w-]{0,99}`, DefaultCluster)
	want("kubernetesVersion", a.KubernetesVersion, `1\.\d\d`, `"1.35", in quotes`)
	want("release", a.Release, `v[\d.]+`, "v20260701")
	for i, s := range a.Subnets {
		want(fmt.Sprintf("subnets[%d].id", i), s.ID, `subnet-\w+`, "subnet-1")
		want(fmt.Sprintf("subnets[%d].zone", i), s.Zone, anyZone, anyZone)
	}
	for i, g := range a.SecurityGroups {
		want(fmt.Sprintf("securityGroups[%d].id", i), g.ID, `sg-\w+`, "sg-1")
	}
	for i, image := range a.Images {
		want(fmt.Sprintf("images[%d].id", i), image.ID, `ami-\w+`, "ami-123")
		want(fmt.Sprintf("images[%d].architecture", i), image.Architecture, `|x86_64|arm64`, "x86_64 or arm64")
	}
	for i, r := range a.Reservations {
		want(fmt.Sprintf("reservations[%d].id", i), r.ID, `cr-\w+`, "cr-1")
		want(fmt.Sprintf("reservations[%d].zone", i), r.Zone, anyZone, anyZone)
	}
	for i, g := range a.PlacementGroups {
		want(fmt.Sprintf("placementGroups[%d].id", i), g.ID, `pg-\w+`, "pg-1")
		want(fmt.Sprintf("placementGroups[%d].strategy", i), g.Strategy, `cluster|spread|partition`, "cluster, spread or partition")
	}
	for i, pattern := range a.SoldOut {
		want(fmt.Sprintf("soldOut[%d]", i), pattern, `[^/]+/[^/]+/[^/]+`, "m5.*/us-east-1a/spot")
	}
	if a.RateFactor <= 0 {
		errs = append(errs, errors.New("rateFactor must be above zero"))
	}
	return errors.Join(errs...)
}
