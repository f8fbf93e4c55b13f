package main

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/term"
)

const (
	bold    = "1"
	dim     = "2"
	reverse = "7"
	green   = "32"
	yellow  = "33"
	cyan    = "36"

	eraseLine = "\r\x1b[K"
)

// A screen prints lines that scroll. On a terminal they have colour, and a status line stays below them.
type screen struct {
	out              *os.File
	terminal, colour bool
	start            time.Time
}

func newScreen(out *os.File) *screen {
	terminal := term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb"
	return &screen{out: out, terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == ""}
}

func (s *screen) heading(text string) { s.line("\n" + s.paint(bold, text)) }
func (s *screen) success(text string) { s.line(s.paint(bold+";"+green, text)) }

func (s *screen) change(hourlyCost float64, c change) {
	if s.start.IsZero() {
		s.start = time.Now()
	}
	margin := fmt.Sprintf("%5.1fs  $%.3f/h", time.Since(s.start).Seconds(), hourlyCost)
	s.line(fmt.Sprintf("%s  %-11s %s", s.paint(dim, margin), c.subject, s.paint(c.colour, c.text)))
}

// status replaces the status line; "" clears it.
func (s *screen) status(text string) {
	if !s.terminal {
		return
	}
	// A line that wrapped could not be erased.
	if width, _, err := term.GetSize(int(s.out.Fd())); err == nil && width > 0 {
		text = text[:min(len(text), width-1)]
	}
	fmt.Fprint(s.out, eraseLine, s.paint(reverse, text))
}

func (s *screen) line(text string) {
	s.status("")
	fmt.Fprintln(s.out, text)
}

func (s *screen) paint(style, text string) string {
	if !s.colour || style == "" || text == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}
