package data

import (
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"strconv"
)

// DigitsCredit names the source of [Digits], as their licence asks.
const DigitsCredit = "Optical Recognition of Handwritten Digits, by E. Alpaydin and C. Kaynak (UCI Machine Learning Repository, CC BY 4.0)"

// digitsFile is scikit-learn's copy of the data set's test part. Each line has 64 counts of
// inked dots, from 0 to 16, and then the digit.
//
//go:embed digits.csv.gz
var digitsFile []byte

// Digits returns 1,797 handwritten digits, light on dark, as grey images of 8 × 8 pixels. The
// original's 17 levels are stretched to run from 0 to 255. Of the options, only Task applies.
// See [DigitsCredit].
func Digits(o Options) (*Dataset, error) {
	const name = "digits"
	if err := o.checkForArrays(name); err != nil {
		return nil, err
	}
	digits, err := decodeDigits()
	if err != nil {
		return nil, fmt.Errorf("the embedded digits are damaged: %w", err)
	}
	return fromArrays(name, digits, o)
}

func decodeDigits() (*arraySet, error) {
	const side, levels = 8, 16
	src, err := newSource(bytes.NewReader(digitsFile), int64(len(digitsFile)))
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(src)
	if err != nil {
		return nil, err
	}
	x, y := &ndarray{}, &ndarray{}
	for line := range bytes.FieldsSeq(text) {
		comma := bytes.LastIndexByte(line, ',')
		for cell := range bytes.SplitSeq(line[:comma], []byte(",")) {
			level, err := strconv.Atoi(string(cell))
			if err != nil {
				return nil, err
			}
			x.bytes = append(x.bytes, uint8((level*255+levels/2)/levels))
		}
		y.text = append(y.text, string(line[comma+1:]))
	}
	x.shape, y.shape = []int{len(y.text), side, side}, []int{len(y.text)}
	return labelledArray{x: x, y: y}.arrays(arraysConfig{})
}
