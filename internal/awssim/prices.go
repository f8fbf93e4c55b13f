package awssim

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/pricing"

	"tenon.sh/tenon/internal/catalog"
	"tenon.sh/tenon/internal/model"
)

// windowsLicence is in dollars an hour for each vCPU.
const windowsLicence = 0.046

func priceOf(t *model.InstanceType, spot, windows bool) model.Price {
	price := t.Offerings[0].Price
	if spot {
		price = price * (100 - catalog.SpotDiscountPercent) / 100
	}
	if windows {
		price += model.PriceOf(windowsLicence * float64(vCPUs(t)))
	}
	return price
}

func (s *Server) spotPrices(in *ec2.DescribeSpotPriceHistoryInput) (out ec2.DescribeSpotPriceHistoryOutput, err error) {
	var l listing[ec2types.SpotPrice]
	now := time.Now()
	for _, product := range []string{"Linux/UNIX", "Windows"} {
		if !slices.Contains(in.ProductDescriptions, product) {
			continue
		}
		for _, t := range s.types {
			price := priceOf(t, true, product == "Windows").String()
			for _, zone := range zones() {
				l.items = append(l.items, ec2types.SpotPrice{
					InstanceType:       ec2types.InstanceType(t.Name),
					AvailabilityZone:   &zone,
					ProductDescription: ec2types.RIProductDescription(product),
					SpotPrice:          &price,
					Timestamp:          &now,
				})
			}
		}
	}
	out.SpotPriceHistory, out.NextToken, err = l.page(in.NextToken, in.MaxResults, 1000)
	return out, err
}

func (s *Server) getProducts(in *pricing.GetProductsInput) (map[string]any, error) {
	wanted := map[string]string{}
	for _, filter := range in.Filters {
		wanted[aws.ToString(filter.Field)] = aws.ToString(filter.Value)
	}
	dedicated := wanted["tenancy"] == "Dedicated"
	l := listing[*model.InstanceType]{items: slices.DeleteFunc(slices.Clone(s.types), func(t *model.InstanceType) bool {
		return wanted["regionCode"] != Region || isMetal(t) && !dedicated
	})}
	page, next, err := l.page(in.NextToken, in.MaxResults, 100)
	entries := []string{}
	for _, t := range page {
		price := priceOf(t, false, wanted["operatingSystem"] == "Windows")
		if dedicated && !isMetal(t) {
			price += price * 6 / 100
		}
		name, _ := json.Marshal(t.Name) // A string always encodes.
		entries = append(entries, fmt.Sprintf(
			`{"product":{"attributes":{"instanceType":%s}},"terms":{"OnDemand":{"A.B":{"priceDimensions":{"A.B.C":{"unit":"Hrs","pricePerUnit":{"USD":"%s"}}}}}}}`, name, price))
	}
	return map[string]any{"PriceList": entries, "NextToken": next}, err
}
