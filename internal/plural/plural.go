// Package plural writes counts of things in messages.
package plural

import "strconv"

// Count writes a number with its noun, as in "1 row" and "2 rows".
func Count(n int, noun string) string { return strconv.Itoa(n) + " " + Noun(n, noun) }

// Noun returns the form of a regular noun that goes with n.
func Noun(n int, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}
