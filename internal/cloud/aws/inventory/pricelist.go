package inventory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/pricing"
	pricingtypes "github.com/aws/aws-sdk-go-v2/service/pricing/types"
	"golang.org/x/sync/errgroup"

	"tenon.sh/tenon/internal/cloud/aws/awsapi"
	"tenon.sh/tenon/internal/model"
)

// product is the part of a price list's entry that is read.
type product struct {
	Product struct {
		Attributes struct{ InstanceType string }
	}
	Terms struct {
		OnDemand map[string]struct {
			PriceDimensions map[string]struct{ PricePerUnit map[string]string }
		}
	}
}

func (p *product) hourly(currency string) (price model.Price) {
	for _, term := range p.Terms.OnDemand {
		for _, dimension := range term.PriceDimensions {
			price = max(price, parsePrice(dimension.PricePerUnit[currency]))
		}
	}
	return price
}

// parsePrice returns 0 for what is no price.
func parsePrice(text string) model.Price {
	if dollars, err := strconv.ParseFloat(text, 64); err == nil && dollars > 0 && dollars < 1e6 {
		return model.PriceOf(dollars)
	}
	return 0
}

// RefreshOnDemand reads the price list, where it can be reached.
func (v *Inventory) RefreshOnDemand(ctx context.Context) error {
	if region := v.clients.Region; v.options.Isolated || strings.HasPrefix(region, "us-gov") || strings.Contains(region, "-iso") {
		return nil
	}
	all := []Terms{{}, {Dedicated: true}, {Windows: true}, {Windows: true, Dedicated: true}}
	lists := make([]map[onDemandKey]model.Price, len(all))
	group, ctx := errgroup.WithContext(ctx)
	for i, terms := range all {
		group.Go(func() (err error) {
			lists[i], err = v.readPriceList(ctx, terms)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("reading on-demand prices: %w", err)
	}
	if len(lists[0]) == 0 {
		return errors.New("the price list has nothing for " + v.clients.Region)
	}
	for _, list := range lists[1:] {
		maps.Copy(lists[0], list)
	}
	v.update(func(s *Stock) { s.onDemand = lists[0] })
	return nil
}

func (v *Inventory) readPriceList(ctx context.Context, terms Terms) (map[onDemandKey]model.Price, error) {
	wanted := map[string]string{
		"regionCode": v.clients.Region, "operatingSystem": "Linux", "tenancy": "Shared",
		"preInstalledSw": "NA", "capacitystatus": "Used", "marketoption": "OnDemand",
	}
	if terms.Windows { // The other model is that of a licence that the customer brings.
		wanted["operatingSystem"], wanted["licenseModel"] = "Windows", "No License required"
	}
	if terms.Dedicated {
		wanted["tenancy"] = "Dedicated"
	}
	input := &pricing.GetProductsInput{ServiceCode: new("AmazonEC2")}
	for _, field := range slices.Sorted(maps.Keys(wanted)) {
		input.Filters = append(input.Filters, pricingtypes.Filter{Type: pricingtypes.FilterTypeTermMatch, Field: &field, Value: new(wanted[field])})
	}
	currency := "USD"
	if strings.HasPrefix(v.clients.Region, "cn-") {
		currency = "CNY"
	}
	list := map[onDemandKey]model.Price{}
	// Entries are large, so each page is let go before the next is read.
	for pages := pricing.NewGetProductsPaginator(v.clients.Pricing, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, text := range page.PriceList {
			var entry product
			if err := json.Unmarshal([]byte(text), &entry); err != nil {
				return nil, err
			}
			if price := entry.hourly(currency); price > 0 {
				list[onDemandKey{entry.Product.Attributes.InstanceType, terms}] = price
			}
		}
	}
	return list, nil
}

// RefreshSpot reads the spot prices that hold now.
func (v *Inventory) RefreshSpot(ctx context.Context) error {
	history, err := awsapi.All(ctx, ec2.NewDescribeSpotPriceHistoryPaginator(v.clients.EC2, &ec2.DescribeSpotPriceHistoryInput{
		StartTime: new(time.Now()), ProductDescriptions: []string{"Linux/UNIX", "Linux/UNIX (Amazon VPC)", "Windows", "Windows (Amazon VPC)"},
	}), func(page *ec2.DescribeSpotPriceHistoryOutput) []ec2types.SpotPrice { return page.SpotPriceHistory })
	if err != nil {
		return fmt.Errorf("reading spot prices: %w", err)
	}
	if len(history) == 0 {
		return errors.New("EC2 lists no spot price in " + v.clients.Region)
	}
	slices.SortStableFunc(history, func(a, b ec2types.SpotPrice) int { return aws.ToTime(a.Timestamp).Compare(aws.ToTime(b.Timestamp)) })
	spot := map[spotKey]model.Price{}
	for _, entry := range history {
		key := spotKey{string(entry.InstanceType), aws.ToString(entry.AvailabilityZone), strings.HasPrefix(string(entry.ProductDescription), "Windows")}
		spot[key] = parsePrice(aws.ToString(entry.SpotPrice))
	}
	v.update(func(s *Stock) { s.spot = spot })
	return nil
}
