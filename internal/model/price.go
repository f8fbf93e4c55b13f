package model

import (
	"math"
	"strconv"
)

// Price is an hourly price in billionths of a dollar. It is an integer so that
// sums and ties come out the same on every machine.
type Price int64

const nanosPerDollar = 1e9

// PriceOf converts dollars an hour.
func PriceOf(dollars float64) Price { return Price(math.Round(dollars * nanosPerDollar)) }

// Dollars is the price in dollars an hour.
func (p Price) Dollars() float64 { return float64(p) / nanosPerDollar }

// Monthly is the price in dollars for a month of 730 hours.
func (p Price) Monthly() float64 { return p.Dollars() * 730 }

// String spells the price in dollars, with as many decimals as it has.
func (p Price) String() string { return strconv.FormatFloat(p.Dollars(), 'f', -1, 64) }
