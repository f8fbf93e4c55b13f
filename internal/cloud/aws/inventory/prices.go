package inventory

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	corev1 "k8s.io/api/core/v1"

	awsv1 "tenon.sh/tenon/api/aws/v1"
	"tenon.sh/tenon/internal/model"
)

// What stands in where the price list could not be read.
const (
	// windowsLicence is in dollars an hour for each vCPU.
	windowsLicence   = 0.046
	dedicatedPercent = 110
)

// Terms are what an instance's price depends on, besides its type and its market.
type Terms struct {
	Windows, Dedicated bool
}

type onDemandKey struct {
	name string
	Terms
}

type spotKey struct {
	name, zone string
	windows    bool
}

type prices struct {
	builtin   map[string]*model.InstanceType
	discounts Discounts
	onDemand  map[onDemandKey]model.Price
	// spot is nil until it has been read once.
	spot map[spotKey]model.Price
}

// Listed is the price list's own figure, or 0.
func (p *prices) Listed(t Type, terms Terms) model.Price {
	price := p.onDemand[onDemandKey{t.Name, terms}]
	if price == 0 && t.IsMetal() { // Nobody shares a metal machine, so the list may have it as dedicated only.
		return p.onDemand[onDemandKey{t.Name, Terms{terms.Windows, true}}]
	}
	return price
}

// ListPrice is the on-demand price before any discount, or 0 if it cannot even be estimated.
func (p *prices) ListPrice(t Type, terms Terms) model.Price {
	if price := p.Listed(t, terms); price > 0 {
		return price
	}
	var base model.Price
	switch {
	case terms.Dedicated:
		base = p.ListPrice(t, Terms{Windows: terms.Windows}) * dedicatedPercent / 100
	case terms.Windows:
		if base = p.ListPrice(t, Terms{}); base > 0 {
			base += model.PriceOf(windowsLicence * float64(t.Capacity[corev1.ResourceCPU]) / 1000)
		}
	case p.builtin[t.Name] != nil:
		base = p.builtin[t.Name].Offerings[0].Price
	}
	return base
}

// OnDemand is what the account pays, or 0 if that is not known.
func (p *prices) OnDemand(t Type, terms Terms) model.Price {
	return model.Price(float64(p.ListPrice(t, terms)) * (1 - p.discounts.of(t.Labels[awsv1.LabelFamily])/100))
}

// Spot is 0 where none is sold. Until spot prices have been read, it is the on-demand one.
func (p *prices) Spot(t Type, zone string, terms Terms) model.Price {
	if p.spot == nil {
		return p.ListPrice(t, terms)
	}
	price := p.spot[spotKey{t.Name, zone, terms.Windows}]
	if terms.Dedicated { // EC2 publishes no history for these.
		return price * dedicatedPercent / 100
	}
	return price
}

// IsMetal reports whether the type is a whole machine.
func (t Type) IsMetal() bool { return aws.ToBool(t.Info.BareMetal) }

// IsDiscounted reports whether the account pays less than the list price for the type.
func (p *prices) IsDiscounted(t *model.InstanceType) bool {
	return p.discounts.of(t.Labels[awsv1.LabelFamily]) > 0
}
