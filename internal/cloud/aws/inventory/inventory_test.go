package inventory_test

import (
	"bytes"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/google/go-cmp/cmp"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/awssim"
	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
	"tenon.sh/tenon/internal/cloud/aws/inventory"
	"tenon.sh/tenon/internal/model"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, options inventory.Options) (*awssim.Server, *inventory.Inventory) {
	t.Helper()
	account, err := awssim.Start(awssim.NewAccount(awssim.DefaultCluster), slog.New(slog.DiscardHandler))
	must(t, err)
	t.Cleanup(func() { _ = account.Close() })
	config := account.Config()
	config.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	options.MemoryOverhead = 0.075
	loaded, err := inventory.Load(t.Context(), awsapi.New(config, 1), options)
	must(t, err)
	return account, loaded
}

// The account describes the built-in types, so the formulas must lead back to their figures.
func TestTheFormulasGiveTheBuiltInFigures(t *testing.T) {
	_, loaded := load(t, inventory.Options{})
	builtin, err := catalog.Builtin()
	must(t, err)
	for _, want := range builtin {
		got, ok := loaded.Stock().Type(want.Name)
		if !ok {
			t.Fatalf("%s is missing", want.Name)
		}
		if want.Labels[awsv1.LabelGPUCount] == "0" { // A fraction of a GPU.
			want.Capacity[model.ResourceNVIDIAGPU], want.Allocatable[model.ResourceNVIDIAGPU] = 1, 1
		}
		labels := maps.Clone(got.Labels)
		maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
		if diff := cmp.Diff([]any{want.Labels, want.Capacity, want.Allocatable}, []any{labels, got.Capacity, got.Allocatable}); diff != "" {
			t.Errorf("%s (-built in +derived):\n%s", want.Name, diff)
		}
	}
}

func TestPrices(t *testing.T) {
	var discounts inventory.Discounts
	must(t, discounts.Set("m5=25%, *=10"))
	account, loaded := load(t, inventory.Options{Discounts: discounts})
	prices := func() (all []string) {
		stock := loaded.Stock()
		large, _ := stock.Type("m5.large")
		metal, _ := stock.Type("c5.metal")
		for _, price := range []model.Price{
			stock.OnDemand(large, inventory.Terms{}), stock.ListPrice(large, inventory.Terms{Windows: true}), stock.ListPrice(large, inventory.Terms{Dedicated: true}),
			stock.Spot(large, "us-east-1a", inventory.Terms{}), stock.Spot(large, "us-east-1a", inventory.Terms{Windows: true}), stock.OnDemand(metal, inventory.Terms{}),
		} {
			all = append(all, price.String())
		}
		return all
	}
	if diff := cmp.Diff([]string{"0.072", "0.188", "0.1056", "0.096", "0.188", "3.672"}, prices()); diff != "" {
		t.Errorf("before any refresh (-want +got):\n%s", diff)
	}
	must(t, loaded.RefreshOnDemand(t.Context()))
	must(t, loaded.RefreshSpot(t.Context()))
	account.Update(func(a *awssim.Account) {
		a.Failing = map[string]string{"GetProducts": "InternalError", "DescribeSpotPriceHistory": "InternalError"}
	})
	if loaded.RefreshOnDemand(t.Context()) == nil || loaded.RefreshSpot(t.Context()) == nil {
		t.Error("a refresh that failed reports no error")
	}
	if diff := cmp.Diff([]string{"0.072", "0.188", "0.10176", "0.0384", "0.1304", "3.672"}, prices()); diff != "" {
		t.Errorf("after a refresh and a failed one (-want +got):\n%s", diff)
	}
}

func TestBadDiscountsAreRefused(t *testing.T) {
	for _, text := range []string{"m5", "m5=100", "m5=-1", "m5.large=5", "=5", "m5=NaN"} {
		if new(inventory.Discounts).Set(text) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestAWrittenCatalogReadsBack(t *testing.T) {
	builtin, err := catalog.Builtin()
	must(t, err)
	listing := catalog.Listing{Region: "us-east-1", Zones: []string{"us-east-1a", "us-east-1b", "us-east-1c"}, Types: builtin}
	var file, table bytes.Buffer
	must(t, listing.WriteJSON(&file))
	path := filepath.Join(t.TempDir(), "catalog.json")
	must(t, os.WriteFile(path, file.Bytes(), 0o600))
	read, err := catalog.Load(path)
	must(t, err)
	listing.Types, err = read.EC2Types(catalog.Settings{})
	must(t, err)
	must(t, listing.WriteTable(&table))

	want, err := os.ReadFile("../../../catalog/ec2.tsv")
	must(t, err)
	rows := func(text string) []string {
		_, table, found := strings.Cut(text, "\nname\t")
		if !found {
			t.Fatal("the table has no header")
		}
		return strings.Split(table, "\n")
	}
	if diff := cmp.Diff(rows(string(want)), rows(table.String())); diff != "" {
		t.Errorf("(-built in +written):\n%.3000s", diff)
	}
}
