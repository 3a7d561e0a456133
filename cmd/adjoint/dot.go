package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/atomicfile"
	"github.com/adjoint/adjoint/internal/dot"
	"github.com/adjoint/adjoint/ops"
)

type dotFlags struct {
	output                     string
	backward, compiled, noGrad bool
	wrt                        []string
	maxNodes                   int
}

func dotCommand() *cobra.Command {
	var flags dotFlags
	cmd := &cobra.Command{
		Use:   "dot {FORMULA [NAME=VALUE ...] | MODEL}",
		Short: "Draw a formula or a saved model, with its values and gradients",
		Long: `Draw a formula or a saved model, with its values and gradients.

The picture goes to standard output in Graphviz's DOT language, or to a file with -o.
Formulas and values are as for "adjoint grad". A model file holds no data, so a model
is drawn with its loss on a batch of random rows.`,
		Example: `  adjoint dot 'u = b*c; v = a + u; J = 3*v' a=5 b=3 c=2 -o chain.svg
  adjoint dot 'x*y + sin(x)' x=2 y=3 --backward -o backward.png
  adjoint dot digits.safetensors --compiled -o step.pdf`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.check(cmd, args); err != nil {
				return err
			}
			var picture bytes.Buffer
			if err := untilInterrupted(cmd.Context(), func() error { return flags.draw(&picture, args) }); err != nil {
				return err
			}
			if flags.output == "-" {
				_, err := picture.WriteTo(cmd.OutOrStdout())
				return err
			}
			return atomicfile.Write(flags.output, func(w io.Writer) error { return render(cmd, w, &picture, flags.format()) })
		},
	}
	cmd.Flags().StringVarP(&flags.output, "output", "o", "-", "write this `file`: .dot, or .svg, .png or .pdf through Graphviz")
	cmd.Flags().BoolVar(&flags.backward, "backward", false, "also draw the ops of the backward pass")
	cmd.Flags().BoolVar(&flags.compiled, "compiled", false, "draw the compiled program, with what was fused")
	cmd.Flags().BoolVar(&flags.noGrad, "no-grad", false, "draw the values alone")
	cmd.Flags().StringSliceVar(&flags.wrt, "wrt", nil, "differentiate by these `names` alone, and take the others as data")
	cmd.Flags().IntVar(&flags.maxNodes, "max-nodes", dot.DefaultLimit, "fold or cut a graph of more than `N` nodes")
	return takesFormula(cmd)
}

func (f dotFlags) format() string {
	if extension := strings.ToLower(filepath.Ext(f.output)); f.output != "-" && extension != ".gv" {
		return strings.TrimPrefix(extension, ".")
	}
	return "dot"
}

func (f dotFlags) check(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return usageErrorf("give a formula and its variables' values, as in 'x*y' x=2 y=3, or a model file")
	case f.noGrad && f.backward:
		return usageErrorf("--no-grad leaves no backward pass for --backward to draw")
	case f.noGrad && len(f.wrt) > 0:
		return usageErrorf("--no-grad leaves no gradient for --wrt to choose")
	case f.maxNodes < 2:
		return usageErrorf("--max-nodes must be at least 2, not %d", f.maxNodes)
	case f.compiled && cmd.Flags().Changed("max-nodes"):
		return usageErrorf("--max-nodes does not apply to --compiled")
	case !slices.Contains([]string{"dot", "svg", "png", "pdf"}, f.format()):
		return usageErrorf("-o %s: the name must end in .dot, .svg, .png or .pdf", f.output)
	case f.output == "-":
		return nil
	}
	if err := checkApart([]file{{"MODEL", args[0]}}, file{"-o", f.output}); err != nil {
		return err
	}
	if f.format() != "dot" {
		if _, err := exec.LookPath("dot"); err != nil {
			return fmt.Errorf(`a .%s file needs Graphviz: %w
Install it with "sudo apt install graphviz", "brew install graphviz" or "winget install graphviz",
or write a .dot file, which needs nothing`, f.format(), err)
		}
	}
	return atomicfile.Check(f.output)
}

// isModel tells a model's path from a formula.
func isModel(args []string) bool {
	info, err := os.Stat(args[0])
	return strings.EqualFold(filepath.Ext(args[0]), ".safetensors") || len(args) == 1 && err == nil && !info.IsDir()
}

func (f dotFlags) draw(w io.Writer, args []string) error {
	if isModel(args) {
		s, err := modelSubject(args, f)
		if err != nil {
			return err
		}
		if f.compiled {
			return f.drawCompiled(w, s)
		}
		e, err := s.evaluate()
		if err != nil {
			return err
		}
		return f.drawEager(w, e)
	}
	e, err := evaluateFormula(args, f.wrt)
	if err != nil {
		return err
	}
	if !f.compiled {
		return f.drawEager(w, e)
	}
	s, err := formulaSubject(args, f.wrt)
	if err != nil {
		return err
	}
	return f.drawCompiled(w, s)
}

func (f dotFlags) drawEager(w io.Writer, e evaluation) error {
	options := []graph.DrawOption{graph.DrawWrt(e.wrt...), graph.DrawAtMost(f.maxNodes)}
	if f.backward && (e.result.Size() != 1 || e.result.IsInteger()) {
		return usageErrorf("--backward needs a result that is one number, and this has shape %v; wrap it in sum() or mean()", e.result.Shape())
	}
	if f.backward {
		options = append(options, graph.DrawBackward())
	}
	if f.noGrad {
		options = append(options, graph.DrawValuesOnly())
	}
	return withoutGoLine(graph.WriteDOT(w, e.result, options...))
}

func (f dotFlags) drawCompiled(w io.Writer, s subject) error {
	return withoutGoLine(graph.Compile(func(in []graph.Node) []graph.Node {
		e, err := s.apply(in)
		if err != nil {
			panic(&graph.Error{Op: "dot", Err: err})
		}
		out := []graph.Node{graph.Identity(e.result).Named(cmp.Or(e.result.Name(), "value"))}
		if f.noGrad || e.result.Size() != 1 || e.result.IsInteger() {
			return out
		}
		for i, gradient := range graph.Grad(ops.Reshape(e.result), e.wrt...) {
			out = append(out, graph.Identity(gradient).Named("grad "+e.wrt[i].Name()))
		}
		return out
	}, s.precision).WriteDOT(w, s.inputs...))
}

// withoutGoLine drops the Go function and line from an error, which mean nothing on a command line.
func withoutGoLine(err error) error {
	if e, ok := errors.AsType[*graph.Error](err); ok {
		return e.Err
	}
	return err
}

// slideBytes is the most DOT that makes a picture for a slide. More is large enough at the usual resolution.
const slideBytes = 64 << 10

// render turns DOT into another format with Graphviz's own command.
func render(cmd *cobra.Command, w io.Writer, picture *bytes.Buffer, format string) error {
	if format == "dot" {
		_, err := io.Copy(w, picture)
		return err
	}
	var complaints bytes.Buffer
	graphviz := exec.CommandContext(cmd.Context(), "dot", "-T"+format)
	if format == "png" && picture.Len() <= slideBytes {
		graphviz.Args = append(graphviz.Args, "-Gdpi=144")
	}
	graphviz.Stdin, graphviz.Stdout, graphviz.Stderr = picture, w, &complaints
	err := graphviz.Run()
	switch said := strings.TrimSpace(complaints.String()); {
	case cmd.Context().Err() != nil:
		return errors.New("interrupted")
	case err != nil:
		return fmt.Errorf("running Graphviz's dot: %w\n%s", err, said)
	case said != "":
		noticef(cmd, "Graphviz: %s", said)
	}
	return nil
}
