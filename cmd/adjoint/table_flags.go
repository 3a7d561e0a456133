package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/adjoint/adjoint/nn/data"
)

// addTableFlags adds the flags that say how a table is written.
func addTableFlags(cmd *cobra.Command, o *data.TableOptions) {
	flags := cmd.Flags()
	flags.Var(oneOf(&o.Header, map[string]data.Header{"yes": data.WithHeader, "no": data.NoHeader}), "header",
		"whether the first row names the columns (default: if it has text above numbers)")
	flags.StringVar(&o.Encoding, "encoding", "", "the `NAME` of the text's encoding, such as gbk or windows-1252 (default: UTF-8, or as a byte-order mark says)")
	flags.Var(oneOf(&o.Decimal, map[string]byte{"point": '.', "comma": ','}), "decimal",
		"the decimal mark, where numbers like 1,234 leave it in doubt")
	flags.StringArrayVar(&o.Missing, "missing", nil, "one more `WORD` for a missing value; may be repeated")
	o.Stdin = &standardInput{cmd: cmd}
}

// standardInput reads the command's input, which is not yet set when its flags are added.
// It goes through a pipe, so that Ctrl-C ends a wait for input.
type standardInput struct {
	cmd  *cobra.Command
	pipe io.Reader
}

func (s *standardInput) Read(p []byte) (int, error) {
	if s.pipe == nil {
		ctx := s.cmd.Context()
		r, w := io.Pipe()
		s.pipe = r
		context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
		go func() {
			_, err := io.Copy(w, s.cmd.InOrStdin())
			w.CloseWithError(err)
		}()
	}
	return s.pipe.Read(p)
}

// A choice is a flag that takes one of some words.
type choice[T any] struct {
	value  *T
	values map[string]T
	word   string
}

func oneOf[T any](value *T, values map[string]T) *choice[T] {
	return &choice[T]{value: value, values: values}
}

func (c *choice[T]) String() string { return c.word }

func (c *choice[T]) Type() string { return strings.Join(slices.Sorted(maps.Keys(c.values)), "|") }

func (c *choice[T]) Set(word string) error {
	value, ok := c.values[strings.ToLower(word)]
	if !ok {
		return fmt.Errorf("it takes %s", strings.ReplaceAll(c.Type(), "|", " or "))
	}
	*c.value, c.word = value, word
	return nil
}
