// Package phrase words counts, and makes other people's text safe to print.
package phrase

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Count is "1 pod" or "2 pods".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Printable keeps line breaks and a terminal's escape codes from taking effect.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// Dollars is an amount such as $1,234.50.
func Dollars(amount float64) string {
	return message.NewPrinter(language.English).Sprintf("$%.2f", amount)
}
