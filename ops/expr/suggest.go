package expr

import (
	"fmt"
	"strings"
)

// suggestion returns the end of a message that offers the known name nearest to a misspelt one,
// or nothing if none is near.
func suggestion(name string, known []string) string {
	const longest = 100
	typed := []rune(strings.ToLower(name))
	best, least := "", longest
	for _, candidate := range known {
		other := []rune(strings.ToLower(candidate))
		length := max(len(typed), len(other))
		if length > longest {
			continue
		}
		d := editDistance(typed, other)
		if sharesStem := strings.HasPrefix(name, candidate); d <= length/3 && (d < least || d == least && sharesStem) {
			best, least = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	if !isPlainName(best) {
		best = "`" + best + "`"
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// editDistance counts the insertions, deletions, substitutions and swaps of neighbours that turn a into b.
func editDistance(a, b []rune) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d[i][j] = min(d[i][j], 1+d[i-2][j-2])
				}
			}
		}
	}
	return d[len(a)][len(b)]
}

// otherSpellings says how to write what other systems call by these names.
var otherSpellings = map[string]string{
	"ln": "log(x)", "pow": "x^y", "power": "x^y", "dot": "a @ b", "matmul": "a @ b", "clamp": "clip(x, lo, hi)",
	"arcsin": "asin(x)", "arccos": "acos(x)", "arctan": "atan(x)", "arctan2": "atan2(y, x)", "arcsinh": "asinh(x)",
	"acosh": "log(x + sqrt(x^2 - 1))", "atanh": "(log1p(x) - log1p(-x))/2", "gamma": "exp(lgamma(x)), for x > 0",
	"gammaln": "lgamma(x)", "expit": "sigmoid(x)", "concatenate": "concat([a, b])", "detach": "stop_gradient(x)",
}
