package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"

	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/cloud/aws/awsapi"
	"tenon.sh/tenon/internal/cloud/aws/inventory"
	"tenon.sh/tenon/internal/model"
)

func newCatalogCommand() *cobra.Command {
	var options inventory.Options
	var output string
	command := &cobra.Command{
		Use:   "catalog",
		Short: "Print a region's instance types and on-demand prices, read from AWS",
		Long: `Read the instance types and on-demand prices of the region in AWS_REGION, with your AWS credentials.
It needs ec2:DescribeInstanceTypes, ec2:DescribeInstanceTypeOfferings and pricing:GetProducts.`,
		Example: `  tenon catalog > eu-west-1.json && tenon plan -f manifests/ --catalog eu-west-1.json
  AWS_REGION=us-east-1 tenon catalog -o table > ec2.tsv    # the form that is built in`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if output != "json" && output != "table" {
				return badInput(fmt.Errorf("--output %q is not known: use json or table", output))
			}
			if err := checkMemoryOverhead(options.MemoryOverhead); err != nil {
				return badInput(err)
			}
			listing, err := readListing(cmd.Context(), options)
			if err != nil {
				return err
			}
			if output == "table" {
				return listing.WriteTable(cmd.OutOrStdout())
			}
			return listing.WriteJSON(cmd.OutOrStdout())
		},
	}
	command.Flags().StringVarP(&output, "output", "o", "json", "json, for --catalog, or table")
	declareMemoryOverhead(command.Flags(), &options)
	return command
}

// readListing leaves out the types that the price list lacks.
func readListing(ctx context.Context, options inventory.Options) (listing catalog.Listing, err error) {
	clients, err := awsapi.Connect(ctx, 1)
	if err != nil {
		return listing, err
	}
	read, err := inventory.Load(ctx, clients, options)
	if err != nil {
		return listing, err
	}
	if err := read.RefreshOnDemand(ctx); err != nil {
		return listing, err
	}
	stock, zones := read.Stock(), sets.New[string]()
	for _, t := range stock.Types {
		if price := stock.Listed(t, inventory.Terms{}); price > 0 {
			priced := *t.InstanceType
			priced.Offerings = []model.Offering{{Price: price}}
			listing.Types = append(listing.Types, &priced)
			zones.Insert(t.Zones...)
		}
	}
	if len(listing.Types) == 0 {
		return listing, errors.New("AWS serves no price list for " + clients.Region)
	}
	listing.Region, listing.Zones, listing.At = clients.Region, sets.List(zones), time.Now()
	return listing, nil
}
