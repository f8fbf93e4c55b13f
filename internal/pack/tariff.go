package pack

import "tenon.sh/tenon/internal/fit"

// A tariff says what an offer costs, in whatever is scarce.
type tariff func(*fit.Offer) float64

// inMoney is never zero, so that free capacity has a finite yield.
func inMoney(offer *fit.Offer) float64 { return float64(offer.Price) + 1 }

// inHeadroom charges the largest share that an offer takes of any of its pool's
// limits. Money only breaks ties.
func inHeadroom(headroom fit.Headroom) tariff {
	const wholeLimit = 1e15
	return func(offer *fit.Offer) float64 {
		var share float64
		for name, left := range headroom[offer.Pool.Name] {
			share = max(share, float64(fit.Charged(offer.Type.Capacity, name))/float64(max(left, 1)))
		}
		return share*wholeLimit + inMoney(offer)
	}
}
