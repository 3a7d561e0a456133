// Package feature holds how raw data becomes a model's inputs. An [Encoder] is fitted on
// training rows alone, is plain data, and is stored with its model as JSON.
//
// A raw row has one number for each feature: a number in its own units, a category as its
// index, a pixel from 0 to 255, and NaN for a missing value. [Encoder.Record] makes a raw row
// from JSON, and [Encode] turns raw rows into inputs. An Encoder that is no longer changed is
// safe for concurrent use.
package feature

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// maxInputs bounds what a stored encoder may ask of memory.
const maxInputs = 1 << 26

// Encoder describes a model's features and its target.
type Encoder struct {
	// Columns are the features, in order. Pixels have none.
	Columns []Column `json:"columns,omitempty"`
	// Shape is that of one example where the data was arrays or images, and nil for a table.
	Shape []int `json:"shape,omitempty"`
	// Pixels are divided by 255 and nothing else.
	Pixels bool `json:"pixels,omitempty"`
	// Missing lists words for a missing value beyond the usual ones.
	Missing []string `json:"missing,omitempty"`
	// Unnamed is the number of columns in a table that had no header, and otherwise 0.
	Unnamed int `json:"unnamed,omitempty"`
	// Target is what the model predicts.
	Target Target `json:"target"`
}

// Plain returns an encoder that passes the given count of numbers through. They are named
// "1", "2" and so on, and a missing one becomes 0.
func Plain(inputs int) *Encoder {
	e := &Encoder{Columns: make([]Column, inputs), Shape: []int{inputs}}
	for i := range e.Columns {
		e.Columns[i] = Column{Name: strconv.Itoa(i + 1), Scale: 1}
	}
	return e
}

// Features returns the length of a raw row.
func (e *Encoder) Features() int {
	if !e.Pixels {
		return len(e.Columns)
	}
	size := 1
	for _, n := range e.Shape {
		size *= n
	}
	return size
}

// Inputs returns the length of an encoded row.
func (e *Encoder) Inputs() int {
	if e.Pixels {
		return e.Features()
	}
	inputs := 0
	for i := range e.Columns {
		inputs += e.Columns[i].Inputs()
	}
	return inputs
}

// FeatureNames returns the columns' names. Pixels have none.
func (e *Encoder) FeatureNames() []string {
	var names []string
	for i := range e.Columns {
		names = append(names, e.Columns[i].Name)
	}
	return names
}

// InputNames returns a name for each input, such as "age", "job=retired", "job=(other)" and
// "job=(missing)". Pixels have none.
func (e *Encoder) InputNames() []string {
	var names []string
	for _, c := range e.Columns {
		if !c.IsText() {
			names = append(names, c.Name)
		}
		for _, category := range c.Categories {
			names = append(names, c.Name+"="+category)
		}
		if c.Pooled {
			names = append(names, c.Name+"=(other)")
		}
		if c.Blank {
			names = append(names, c.Name+"=(missing)")
		}
	}
	return names
}

// Encode turns whole raw rows into inputs, in dst, and allocates nothing. It panics if the
// lengths are not those of the same number of rows.
func Encode[D float32 | float64, S uint8 | int32 | float32 | float64](e *Encoder, dst []D, raw []S) {
	features, inputs := e.Features(), e.Inputs()
	if rows := len(raw) / max(features, 1); len(raw) != rows*features || len(dst) != rows*inputs {
		panic(fmt.Sprintf("feature: %d raw values in rows of %d do not make %d inputs in rows of %d", len(raw), features, len(dst), inputs))
	}
	if e.Pixels {
		for i, v := range raw {
			dst[i] = D(v) / 255
		}
		return
	}
	for at := 0; len(raw) > 0; raw = raw[features:] {
		for i := range e.Columns {
			c, v := &e.Columns[i], float64(raw[i])
			if !c.IsText() {
				if math.IsNaN(v) {
					v = c.Fill
				}
				dst[at] = D((v - c.Mean) / c.Scale)
				at++
				continue
			}
			slots := dst[at : at+c.Inputs()]
			clear(slots)
			if slot := c.slot(v); slot >= 0 {
				slots[slot] = 1
			}
			at += len(slots)
		}
	}
}

// Coefficients converts a linear model's weights, one for each input, and its bias to the
// columns' and the target's own units.
func (e *Encoder) Coefficients(weights []float64, bias float64) (coefficients []float64, intercept float64) {
	coefficients = make([]float64, len(weights))
	for i, w := range weights {
		coefficients[i] = w * e.Target.scale()
		if e.Pixels {
			coefficients[i] /= 255
		}
	}
	intercept, at := e.Target.Decode(bias), 0
	for _, c := range e.Columns {
		if !c.IsText() {
			coefficients[at] /= c.Scale
			intercept -= coefficients[at] * c.Mean
		}
		at += c.Inputs()
	}
	return coefficients, intercept
}

// UnmarshalJSON reads an encoder and validates it.
func (e *Encoder) UnmarshalJSON(text []byte) error {
	type fields Encoder
	*e = Encoder{}
	if err := json.Unmarshal(text, (*fields)(e)); err != nil {
		return err
	}
	return e.Validate()
}

// Validate returns what is wrong with an encoder that was stored or written by hand, if anything.
func (e *Encoder) Validate() error {
	size := 1
	for _, n := range e.Shape {
		if n < 1 || n > maxInputs/size {
			return fmt.Errorf("an example of shape %v is empty or has over %d values", e.Shape, maxInputs)
		}
		size *= n
	}
	switch {
	case e.Pixels && (len(e.Shape) == 0 || len(e.Columns) > 0):
		return errors.New("pixels need a shape and no columns")
	case !e.Pixels && len(e.Columns) == 0:
		return errors.New("there are no features")
	case !e.Pixels && len(e.Shape) > 0 && size != len(e.Columns):
		return fmt.Errorf("shape %v does not hold %d columns", e.Shape, len(e.Columns))
	case e.Unnamed != 0 && e.Unnamed < len(e.Columns):
		return fmt.Errorf("a table of %d columns does not hold %d features", e.Unnamed, len(e.Columns))
	}
	if name, ok := repeated(e.FeatureNames()); ok {
		return fmt.Errorf("two columns are named %q", name)
	}
	for _, c := range e.Columns {
		if err := c.validate(); err != nil {
			return fmt.Errorf("column %q: %w", c.Name, err)
		}
	}
	return e.Target.validate()
}

func repeated(names []string) (string, bool) {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name] {
			return name, true
		}
		seen[name] = true
	}
	return "", false
}
