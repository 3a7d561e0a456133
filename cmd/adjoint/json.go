package main

import (
	"encoding/json"
	"io"
	"math"
)

// printJSON writes a command's result as one object on one line.
func printJSON(w io.Writer, result any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// number is a float64 that JSON can always hold: it spells "NaN", "Inf" and "-Inf" as strings.
type number float64

var _ json.Marshaler = number(0)

func (n number) MarshalJSON() ([]byte, error) { return n.appendTo(nil), nil }

func (n number) appendTo(text []byte) []byte {
	switch v := float64(n); {
	case math.IsNaN(v):
		return append(text, `"NaN"`...)
	case math.IsInf(v, 1):
		return append(text, `"Inf"`...)
	case math.IsInf(v, -1):
		return append(text, `"-Inf"`...)
	default:
		digits, _ := json.Marshal(v + 0) // a finite number always encodes, and adding 0 turns -0 into 0
		return append(text, digits...)
	}
}

// object is a JSON object that keeps its members in the order they were added.
type object[T any] []member[T]

type member[T any] struct {
	key   string
	value T
}

func (o *object[T]) add(key string, value T) { *o = append(*o, member[T]{key, value}) }

func (o object[T]) MarshalJSON() ([]byte, error) {
	text := []byte{'{'}
	for i, m := range o {
		key, _ := json.Marshal(m.key) // a string always encodes
		value, err := json.Marshal(m.value)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(append(text, key...), ':'), value...)
	}
	return append(text, '}'), nil
}
