package data

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/adjoint/adjoint/internal/finite"
	"github.com/adjoint/adjoint/nn/feature"
	"github.com/adjoint/adjoint/nn/internal/cell"
)

// labelledArray is examples and their targets as they come from files, not yet checked.
type labelledArray struct {
	x, y           *ndarray
	xName, yName   string // for messages
	classify       bool   // the format says that y holds classes
	names, notices []string
}

// labelledPairs takes arrays and their names in the order x, y, x, y.
func labelledPairs(arrays []*ndarray, names []string) []labelledArray {
	var parts []labelledArray
	for i := 0; i < len(arrays); i += 2 {
		parts = append(parts, labelledArray{x: arrays[i], y: arrays[i+1], xName: names[i], yName: names[i+1]})
	}
	return parts
}

func (l labelledArray) arrays(config arraysConfig) (*arraySet, error) {
	a, err := describeArrays(l.x.shape, l.x.text != nil, l.x.bytes != nil, config)
	if err == nil {
		a.x = l.x
		err = a.checkFinite(0)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", l.xName, err)
	}
	a.Names, a.Notices = l.names, l.notices
	labels, err := l.setTargets(a, config.Classes != nil)
	if err == nil && labels != nil {
		err = a.numberClasses(labels, config.Classes)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", l.yName, err)
	}
	return a, nil
}

// setTargets returns the name of each example's class, if the targets are classes.
func (l labelledArray) setTargets(a *arraySet, classify bool) ([]string, error) {
	rows, shape := a.Len(), l.y.shape
	a.Targets = make([]float64, rows)
	switch {
	case sameLayout(shape, []int{rows}) && slices.Contains(shape, rows):
		if l.y.text != nil {
			return l.y.text, nil
		}
		copyElements(a.Targets, l.y, 0)
	case len(shape) == 2 && shape[0] == rows && l.y.text == nil:
		if err := decodeOneHot(a.Targets, l.y); err != nil {
			return nil, err
		}
		classify = true
	default:
		return nil, fmt.Errorf("shape %v does not give one target for each of the %d examples in %s, of shape %v", shape, rows, l.xName, l.x.shape)
	}
	if row := finite.FirstNot(a.Targets); row >= 0 {
		return nil, fmt.Errorf("the target of row %d is %v: remove the rows that have no target", row, a.Targets[row])
	}
	if !classify && !l.classify {
		return nil, nil
	}
	labels, names := make([]string, rows), map[float64]string{}
	for row, y := range a.Targets {
		if labels[row] = names[y]; labels[row] == "" {
			labels[row] = cell.Format(y)
			names[y] = labels[row]
		}
	}
	return labels, nil
}

func decodeOneHot(labels []float64, y *ndarray) error {
	row := make([]float64, y.shape[1])
	for i := range labels {
		copyElements(row, y, i*len(row))
		class := slices.Index(row, 1)
		if class >= 0 {
			row[class] = 0
		}
		if class < 0 || slices.ContainsFunc(row, func(v float64) bool { return v != 0 }) {
			return fmt.Errorf("shape %v has several targets for each example, and row %d is not one-hot: save one column", y.shape, i)
		}
		labels[i] = float64(class)
	}
	return nil
}

// numberClasses sets the classes to those given, or else to those that occur.
func (a *arraySet) numberClasses(labels, classes []string) error {
	numbers := map[string]int{}
	if classes == nil {
		for _, label := range labels {
			numbers[label] = 0
		}
		classes = slices.Collect(maps.Keys(numbers))
		feature.SortClasses(classes)
	}
	for number, class := range classes {
		if value, err := strconv.ParseFloat(class, 64); err == nil && cell.Format(value) != class {
			if _, taken := numbers[cell.Format(value)]; !taken {
				numbers[cell.Format(value)] = number // the label 7 belongs to the class "07"
			}
		}
		numbers[class] = number
	}
	for row, label := range labels {
		number, ok := numbers[label]
		if !ok {
			return unknownClass(label, classes)
		}
		a.Targets[row] = float64(number)
	}
	a.Classes = slices.Clone(classes)
	return nil
}
