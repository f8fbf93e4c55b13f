package pack

import "slices"

const (
	epsilon = 1e-12
	// maxPivots guards against cycling. Every vertex on the way is feasible, so stopping early is safe.
	maxPivots = 200
)

// shadowPrices maximizes the sum of y subject to rows·y <= prices and y >= 0.
// That is the dual of buying the cheapest fractional mix of nodes, so y[d] is
// what dimension d costs in that mix. A dimension that no row supplies gets 0.
//
// It is the simplex method on a condensed tableau: with a dozen columns and a
// feasible origin, that takes microseconds, where a general solver has a set-up
// cost that would dominate the plan.
func shadowPrices(rows [][]float64, prices []float64, columns int) []float64 {
	// The last row is the objective and the last column the right-hand side.
	tableau := make([][]float64, len(rows)+1)
	// Variables below columns are the y; the rest are the rows' slacks.
	basic, free := make([]int, len(rows)), make([]int, columns)
	objective := make([]float64, columns+1)
	for i, row := range rows {
		tableau[i], basic[i] = append(slices.Clip(row), prices[i]), columns+i
		for d, share := range row {
			if share > 0 {
				objective[d] = -1
			}
		}
	}
	tableau[len(rows)] = objective
	for d := range free {
		free[d] = d
	}

	for range maxPivots {
		column := slices.Index(objective, slices.Min(objective))
		if objective[column] > -epsilon {
			break
		}
		row := tightestRow(tableau[:len(rows)], column)
		if row < 0 {
			break
		}
		pivot(tableau, row, column)
		basic[row], free[column] = free[column], basic[row]
	}

	y := make([]float64, columns)
	for i, variable := range basic {
		if variable < columns {
			y[variable] = max(tableau[i][columns], 0)
		}
	}
	return y
}

func tightestRow(rows [][]float64, column int) int {
	tightest, least := -1, 0.0
	for i, row := range rows {
		if row[column] > epsilon {
			if ratio := row[len(row)-1] / row[column]; tightest < 0 || ratio < least {
				tightest, least = i, ratio
			}
		}
	}
	return tightest
}

func pivot(tableau [][]float64, row, column int) {
	lead := tableau[row]
	scale := 1 / lead[column]
	lead[column] = 1
	for j := range lead {
		lead[j] *= scale
	}
	for i, other := range tableau {
		if factor := other[column]; i != row && factor != 0 {
			other[column] = 0
			for j := range other {
				other[j] -= factor * lead[j]
			}
		}
	}
}
