package feature

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/adjoint/adjoint/internal/finite"
	"github.com/adjoint/adjoint/nn/internal/cell"
)

// Target is what a model predicts: one of some classes, or a number.
type Target struct {
	Name string `json:"name,omitempty"`

	// Classes are named in the order of their labels. Regression has none.
	Classes []string `json:"classes,omitempty"`
	// Of two classes, the one with the label Positive is predicted when its probability is
	// above Threshold, for which 0 means 0.5.
	Positive  int     `json:"positive,omitempty"`
	Threshold float64 `json:"threshold,omitempty"`

	// A regression learns (y - Mean) / Scale. A Scale of 0 means 1.
	Mean  float64 `json:"mean,omitempty"`
	Scale float64 `json:"scale,omitempty"`
	// Unit may be typed beside a number, as in a [Column].
	Unit string `json:"unit,omitempty"`
}

// Choose returns the label to predict, given the probability of each class.
func (t *Target) Choose(probabilities []float64) int {
	if len(probabilities) == 2 {
		if probabilities[t.Positive] > cmp.Or(t.Threshold, 0.5) {
			return t.Positive
		}
		return 1 - t.Positive
	}
	best := 0
	for label, p := range probabilities {
		if p > probabilities[best] {
			best = label
		}
	}
	return best
}

// Encode returns what a regression learns for the value y.
func (t *Target) Encode(y float64) float64 { return (y - t.Mean) / t.scale() }

// Decode returns a regression's output in the target's own units.
func (t *Target) Decode(output float64) float64 { return output*t.scale() + t.Mean }

func (t *Target) scale() float64 { return cmp.Or(t.Scale, 1) }

func (t *Target) validate() error {
	if class, ok := repeated(t.Classes); ok {
		return fmt.Errorf("class %q is listed twice", class)
	}
	switch {
	case len(t.Classes) == 1:
		return errors.New("there is only one class")
	case t.Positive != 0 && t.Positive != 1:
		return fmt.Errorf("the positive class is number %d, not 0 or 1", t.Positive)
	case !(t.Threshold >= 0 && t.Threshold < 1):
		return fmt.Errorf("the threshold %v is not between 0 and 1", t.Threshold)
	case t.Scale < 0 || !finite.All(t.Mean, t.Scale):
		return errors.New("the target's scale must not be negative, and its mean and scale must be finite")
	}
	return nil
}

// SortClasses sorts names: as numbers where all are numbers, and otherwise as text.
func SortClasses(names []string) {
	slices.Sort(names)
	values := make(map[string]float64, len(names))
	for _, name := range names {
		v, ok := cell.Number(name, cell.Point)
		if !ok {
			return
		}
		values[name] = v
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(values[a], values[b]) })
}
