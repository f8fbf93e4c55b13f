package main

import (
	"fmt"
	"math"
)

// The chart's layout in pixels: names, then a panel for time, then one for cost.
const (
	chartWidth = 900
	rowsTop    = 64
	rowHeight  = 28
	namesRight = 110
	timeLeft   = 170
	timeWidth  = 380
	costLeft   = 630
	costWidth  = 220

	tenonColor     = "#0969da"
	karpenterColor = "#bc4c00"
	textColor      = "#24292f"
	gridColor      = "#d8dee4"
)

func chart(rows []row) []byte {
	c := &canvas{bottom: rowsTop + float64(len(rows))*rowHeight}
	c.add(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%[2]g" viewBox="0 0 %[1]d %[2]g" font-family="sans-serif" font-size="12">`,
		chartWidth, c.bottom+32)
	c.add(`<title>Planning time and hourly cost, Tenon and Karpenter</title>`)
	// An opaque background keeps the text readable on a dark page.
	c.add(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	for i, r := range rows {
		c.text(namesRight, middleOf(i), "end", textColor, r.name)
	}
	c.drawTimes(rows)
	c.drawCosts(rows)
	c.add(`</svg>`)
	return c.Bytes()
}

// drawTimes uses dots, since a bar's length means nothing on a log axis.
func (c *canvas) drawTimes(rows []row) {
	low, high := decades(rows)
	at := func(seconds float64) float64 { return timeLeft + timeWidth*(math.Log10(seconds)-low)/(high-low) }
	c.heading(timeLeft, "Time to plan (log scale)")
	c.text(timeLeft, 44, "start", tenonColor, "● "+tenon)
	c.text(timeLeft+70, 44, "start", karpenterColor, "● "+karpenter)
	for exponent := low; exponent <= high; exponent++ {
		seconds := math.Pow(10, exponent)
		label := fmt.Sprintf("%g s", seconds)
		if exponent < 0 {
			label = fmt.Sprintf("%g ms", math.Pow(10, exponent+3))
		}
		c.gridLine(at(seconds), gridColor, label)
	}
	for i, r := range rows {
		x, y := at(r.tenon.Elapsed.Seconds()), middleOf(i)
		if r.karpenter == nil {
			c.dot(x, y, tenonColor, r.tenon.time(), false)
			continue
		}
		other := at(r.karpenter.Elapsed.Seconds())
		c.line(x, y, other, y, "#8c959f")
		c.dot(x, y, tenonColor, r.tenon.time(), x <= other)
		c.dot(other, y, karpenterColor, r.karpenter.time(), x > other)
	}
}

// decades returns the powers of ten, in seconds, that enclose every time.
func decades(rows []row) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, r := range rows {
		for _, run := range []*result{r.tenon, r.karpenter} {
			if run != nil {
				exponent := math.Floor(math.Log10(run.Elapsed.Seconds()))
				low, high = min(low, exponent), max(high, exponent+1)
			}
		}
	}
	return low, high
}

func (c *canvas) drawCosts(rows []row) {
	widest := 1.0
	for _, r := range rows {
		share, _ := r.costShare()
		widest = max(widest, share)
	}
	c.heading(costLeft, "Tenon's cost, as a share of Karpenter's")
	c.gridLine(costLeft, gridColor, "0%")
	c.gridLine(costLeft+costWidth/widest/2, gridColor, "50%")
	c.gridLine(costLeft+costWidth/widest, karpenterColor, "100%")
	for i, r := range rows {
		share, whyNone := r.costShare()
		if whyNone != "" {
			c.text(costLeft+6, middleOf(i), "start", "#6e7781", whyNone)
			continue
		}
		width := costWidth * share / widest
		c.add(`<rect x="%d" y="%g" width="%.1f" height="16" fill="%s"/>`, costLeft, middleOf(i)-8, width, tenonColor)
		c.text(costLeft+width-4, middleOf(i), "end", "#fff", fmt.Sprintf("%.0f%%", 100*share))
	}
}

// costShare compares costs only if they buy room for the same number of pods.
func (r row) costShare() (share float64, whyNone string) {
	switch k := r.karpenter; {
	case k == nil:
		return 0, "Karpenter was not run"
	case k.Stopped:
		return 0, "Karpenter did not finish"
	case k.Placed != r.tenon.Placed:
		return 0, "the plans place different pods"
	case k.HourlyCost == 0:
		return 0, "no cost to compare"
	default:
		return r.tenon.HourlyCost / k.HourlyCost, ""
	}
}

func middleOf(row int) float64 { return rowsTop + (float64(row)+0.5)*rowHeight }
