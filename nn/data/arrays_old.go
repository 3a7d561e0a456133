package data

import (
	"context"
	"iter"
)

// ArraysConfig says what examples must look like.
type ArraysConfig = arraysConfig

// IsArrays reports whether path is not a table.
func IsArrays(path string) bool { return isArrays(path) }

// ReadArrays reads examples and their targets.
func ReadArrays(path string, config ArraysConfig) (*Arrays, error) {
	return readArrays(context.Background(), path, config)
}

// StreamArrays reads examples some at a time.
func StreamArrays(path string, config ArraysConfig) iter.Seq2[*Arrays, error] {
	return streamArrays(context.Background(), path, config)
}
