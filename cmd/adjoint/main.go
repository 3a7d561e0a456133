// Adjoint differentiates formulas, draws their graphs, and trains, scores and exports models.
//
// Run "adjoint help" for the list of commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/adjoint/adjoint/ops/expr"
)

const (
	exitFailure   = 1
	exitWrongCall = 2
)

func commands() []*cobra.Command {
	return []*cobra.Command{
		gradCommand(),
		dotCommand(),
		fitCommand(),
		trainCommand(),
		predictCommand(),
		evaluateCommand(),
		exportCommand(),
		versionCommand(),
	}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks the command to finish; a second one ends the process.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run carries out one command line and returns its exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "adjoint",
		Short:         "Differentiate formulas, draw their graphs, and train models",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	for _, cmd := range commands() {
		cmd.RunE = reportingFailures(cmd.RunE)
		root.AddCommand(cmd)
	}
	root.SetArgs(append([]string{}, protectFormula(root, args)...)) // cobra takes nil to mean os.Args
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	message := strings.ReplaceAll(err.Error(), "\n\t", "\n  ") // cobra indents its suggestions with tabs
	fmt.Fprintf(stderr, "%s: %s\n", cmd.CommandPath(), printableLines(message))
	if errors.As(err, new(failure)) {
		return exitFailure
	}
	fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	return exitWrongCall
}

// A failure is an error in doing what was asked. Every other error, cobra's own included, is
// a mistake in the asking.
type failure struct{ error }

type usageError struct{ error }

// usageErrorf returns the error of a command that was called wrongly.
func usageErrorf(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

type action = func(cmd *cobra.Command, args []string) error

func reportingFailures(act action) action {
	return func(cmd *cobra.Command, args []string) error {
		switch err := recovering(func() error { return act(cmd, args) }); {
		case err == nil, errors.As(err, new(usageError)), errors.As(err, new(*expr.Error)):
			return err
		case errors.Is(err, context.Canceled):
			return failure{errors.New("interrupted")}
		default:
			return failure{err}
		}
	}
}

func recovering(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v; please report it with the command that you ran", cause)
		}
	}()
	return work()
}
