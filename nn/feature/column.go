package feature

import (
	"errors"
	"fmt"
	"math"

	"github.com/adjoint/adjoint/internal/finite"
)

// Unseen is the raw value of a category that a column does not list.
const Unseen = -1

// Column is one feature: a number, or text that is one of some categories.
type Column struct {
	Name string `json:"name"`

	// Categories make this a text column, with one input for each that is 1 or 0. After them
	// comes an input for any other text if Pooled is set, and one for a missing value if Blank
	// is. A value that has no input of its own is all zeros.
	Categories []string `json:"categories,omitempty"`
	Pooled     bool     `json:"pooled,omitempty"`
	Blank      bool     `json:"blank,omitempty"`

	// A number x becomes (x - Mean) / Scale, and Fill stands in for a missing x.
	Fill  float64 `json:"fill,omitempty"`
	Mean  float64 `json:"mean,omitempty"`
	Scale float64 `json:"scale,omitempty"`
	// Unit may be typed beside a number, as "$" and "kg" are.
	Unit string `json:"unit,omitempty"`
}

// IsText reports whether the column holds categories.
func (c *Column) IsText() bool { return len(c.Categories) > 0 || c.Blank }

// Inputs returns how many of the model's inputs the column makes.
func (c *Column) Inputs() int {
	if !c.IsText() {
		return 1
	}
	inputs := len(c.Categories)
	if c.Pooled {
		inputs++
	}
	if c.Blank {
		inputs++
	}
	return inputs
}

// slot returns which of a text column's inputs is 1 for a raw value, or -1 if none is.
func (c *Column) slot(v float64) int {
	switch {
	case v >= 0 && v < float64(len(c.Categories)) && v == math.Trunc(v):
		return int(v)
	case math.IsNaN(v) && c.Blank:
		return c.Inputs() - 1
	case !math.IsNaN(v) && c.Pooled:
		return len(c.Categories)
	}
	return -1
}

func (c *Column) validate() error {
	if category, ok := repeated(c.Categories); ok {
		return fmt.Errorf("category %q is listed twice", category)
	}
	switch {
	case c.IsText():
	case c.Pooled:
		return errors.New("it pools categories but lists none")
	case c.Scale <= 0 || !finite.All(c.Fill, c.Mean, c.Scale):
		return errors.New("its scale must be positive, and its fill, mean and scale finite")
	}
	return nil
}
