package bootstrap

import "fmt"

// SyntaxError is a fault at one place in spec.userData. Lines and columns count from 1.
type SyntaxError struct {
	Line, Column int
	// Problem says what is wrong and how to mend it.
	Problem string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("spec.userData: line %d, column %d: %s", e.Line, e.Column, e.Problem)
}
