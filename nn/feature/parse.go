package feature

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/adjoint/adjoint/nn/internal/cell"
)

// Parse returns the raw value of a cell's text in the given column. The decimal mark, '.' or
// ',', matters only to numbers like 1,234; with 0 for unknown, that one is an error.
//
// A category is also found in another letter case or spacing, if only one fits.
func (e *Encoder) Parse(c *Column, text string, decimal byte) (float64, error) {
	text = cell.Clean(text)
	if c.IsText() {
		if cell.IsMissing(text, e.Missing) {
			return math.NaN(), nil
		}
		return float64(cell.Match(c.Categories, text, cell.ValueKey)), nil
	}
	number := cell.WithoutUnit(text, c.Unit)
	if v, ok := cell.Number(number, decimal); ok {
		if cell.IsMissingValue(v, e.Missing) {
			return math.NaN(), nil
		}
		return v, nil
	}
	if cell.IsMissingNumber(text, e.Missing) {
		return math.NaN(), nil
	}
	return 0, cell.NotNumber(text, c.Unit)
}

// Record returns the raw row for one JSON object, as encoding/json decodes it. Fields are
// matched to columns by name, as a table's are, and extra ones are ignored. Null is a missing
// value; a field that is absent or cannot be read is an error that names it.
//
// A model of arrays or images takes its numbers as the field "x", in a flat or nested list.
func (e *Encoder) Record(record map[string]any) ([]float64, error) {
	if list, ok := record["x"]; len(e.Shape) > 0 && (ok || e.Pixels) {
		return e.array(list)
	}
	row := make([]float64, len(e.Columns))
	var keys []string
	for i := range e.Columns {
		c := &e.Columns[i]
		value, ok := record[c.Name]
		if !ok {
			if keys == nil {
				keys = e.spareKeys(record)
			}
			at := cell.Match(keys, c.Name, cell.NameKey)
			if at < 0 {
				return nil, fmt.Errorf("the record has no field %q; give it as null if its value is unknown", c.Name)
			}
			value = record[keys[at]]
		}
		var err error
		if row[i], err = e.field(c, value); err != nil {
			return nil, fmt.Errorf("field %q: %w", c.Name, err)
		}
	}
	return row, nil
}

// spareKeys returns the record's keys that are not exactly the name of a column.
func (e *Encoder) spareKeys(record map[string]any) []string {
	spare := maps.Clone(record)
	for i := range e.Columns {
		delete(spare, e.Columns[i].Name)
	}
	return slices.Collect(maps.Keys(spare))
}

// field reads a value by way of its text, so that a record and a table's row cannot disagree.
func (e *Encoder) field(c *Column, value any) (float64, error) {
	switch v := value.(type) {
	case nil:
		return math.NaN(), nil
	case string:
		return e.Parse(c, v, cell.Unknown)
	case float64:
		return e.Parse(c, cell.Format(v), cell.Point)
	case bool:
		return e.Parse(c, strconv.FormatBool(v), cell.Point)
	case json.Number, float32, int, int8, int16, int32, int64, uint, uint8, uint16, uint32, uint64:
		return e.Parse(c, fmt.Sprint(v), cell.Point)
	}
	return 0, fmt.Errorf("a value of type %T is neither a number nor text", value)
}

func (e *Encoder) array(list any) ([]float64, error) {
	if list == nil {
		return nil, fmt.Errorf(`the record has no field "x", a list of shape %v`, e.Shape)
	}
	shape := e.Shape
	if top := reflect.ValueOf(list); top.Kind() == reflect.Slice && top.Len() == e.Features() && top.Len() != shape[0] {
		shape = []int{top.Len()}
	}
	row, err := e.appendList(make([]float64, 0, e.Features()), list, shape)
	if err != nil {
		return nil, fmt.Errorf(`field "x", of shape %v: %w`, e.Shape, err)
	}
	return row, nil
}

func (e *Encoder) appendList(row []float64, value any, shape []int) ([]float64, error) {
	if len(shape) == 0 {
		v, ok := value.(float64)
		if !ok || !finite(v) {
			var err error
			if v, err = e.field(&Column{}, value); err != nil {
				return nil, err
			}
		}
		if e.Pixels && !(v >= 0 && v <= 255) {
			return nil, fmt.Errorf("a pixel is %v, not from 0 to 255", v)
		}
		return append(row, v), nil
	}
	list := reflect.ValueOf(value)
	if list.Kind() != reflect.Slice {
		return nil, fmt.Errorf("a list of %d is needed in place of a single value", shape[0])
	}
	if list.Len() != shape[0] {
		return nil, fmt.Errorf("a list has %d items, not %d", list.Len(), shape[0])
	}
	for i := range list.Len() {
		var err error
		if row, err = e.appendList(row, list.Index(i).Interface(), shape[1:]); err != nil {
			return nil, err
		}
	}
	return row, nil
}
