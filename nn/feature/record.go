package feature

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/adjoint/adjoint/internal/finite"
	"github.com/adjoint/adjoint/nn/internal/cell"
)

// Record returns the raw row for one JSON object, as encoding/json decodes it. Fields are
// matched to columns by name, as a table's are, and extra ones are ignored. Null is a missing
// value; a field that is absent or cannot be read is an error that names it. Names and
// categories are also found in another letter case or spacing, where only one fits.
//
// A model of arrays or images takes its numbers as the field "x", in a flat or nested list.
func (e *Encoder) Record(record map[string]any) ([]float64, error) {
	if list, ok := record["x"]; len(e.Shape) > 0 && (ok || e.Pixels) {
		return e.array(list)
	}
	row := make([]float64, len(e.Columns))
	var keys *cell.Index
	for i := range e.Columns {
		c := &e.Columns[i]
		value, ok := record[c.Name]
		if !ok {
			if keys == nil {
				keys = &cell.Index{List: e.spareKeys(record), Key: cell.NameKey}
			}
			at := keys.Find(c.Name)
			if at < 0 {
				return nil, fmt.Errorf("the record has no field %q; give it as null if its value is unknown", c.Name)
			}
			value = record[keys.List[at]]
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
	parser := cell.NewParser(c.IsText(), c.Categories, c.Unit, e.Missing)
	switch v := value.(type) {
	case nil:
		return math.NaN(), nil
	case string:
		return parser.Parse(v, cell.Unknown)
	case float64:
		return parser.Parse(cell.Format(v), cell.Point)
	case bool:
		return parser.Parse(strconv.FormatBool(v), cell.Point)
	case json.Number, float32, int, int8, int16, int32, int64, uint, uint8, uint16, uint32, uint64:
		return parser.Parse(fmt.Sprint(v), cell.Point)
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
		if !ok || !finite.Is(v) {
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
