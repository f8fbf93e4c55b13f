package main

import (
	"bytes"
	"fmt"
	"html"
)

// canvas collects the chart's SVG elements.
type canvas struct {
	bytes.Buffer
	// bottom is where the rows end and the axes' labels begin.
	bottom float64
}

func (c *canvas) add(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

func (c *canvas) heading(x float64, text string) {
	c.add(`<text x="%g" y="24" font-weight="bold" fill="%s">%s</text>`, x, textColor, html.EscapeString(text))
}

// text is centred on y.
func (c *canvas) text(x, y float64, anchor, color, text string) {
	c.add(`<text x="%.1f" y="%g" text-anchor="%s" fill="%s">%s</text>`, x, y+4, anchor, color, html.EscapeString(text))
}

func (c *canvas) line(x1, y1, x2, y2 float64, color string) {
	c.add(`<line x1="%.1f" y1="%g" x2="%.1f" y2="%g" stroke="%s"/>`, x1, y1, x2, y2, color)
}

func (c *canvas) gridLine(x float64, color, label string) {
	c.line(x, rowsTop, x, c.bottom, color)
	c.text(x, c.bottom+12, "middle", textColor, label)
}

func (c *canvas) dot(x, y float64, color, label string, labelLeft bool) {
	c.add(`<circle cx="%.1f" cy="%g" r="5" fill="%s"/>`, x, y, color)
	if labelLeft {
		c.text(x-9, y, "end", color, label)
	} else {
		c.text(x+9, y, "start", color, label)
	}
}
