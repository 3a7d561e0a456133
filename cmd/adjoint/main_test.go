package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// An outcome is what one run of the command left behind.
type outcome struct {
	status         int
	stdout, stderr string
}

// adjoint runs the command with empty standard input.
func adjoint(t testing.TB, args ...string) outcome {
	return adjointReading(t, "", args...)
}

func adjointReading(t testing.TB, stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	status := run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

// adjointJSON runs the command with --json, requires success and decodes the result.
func adjointJSON[T any](t testing.TB, args ...string) (result T) {
	t.Helper()
	got := adjoint(t, append(args[:len(args):len(args)], "--json")...)
	require.Zero(t, got.status, got.stderr)
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &result), got.stdout)
	return result
}

func TestWrongCallsExitWithTwo(t *testing.T) {
	for want, args := range map[string][]string{
		"Did you mean this?\n  version": {"versionn"},
		"unknown flag: --jsno":          {"version", "--jsno"},
		`"extra"`:                       {"version", "extra"},
	} {
		got := adjoint(t, args...)
		assert.Equal(t, exitWrongCall, got.status)
		assert.Contains(t, got.stderr, want)
		assert.Contains(t, got.stderr, "--help")
		assert.Empty(t, got.stdout)
	}
}

func TestFailuresAreToldFromWrongCalls(t *testing.T) {
	outcomeOf := func(act func() error) error {
		return reportingFailures(func(*cobra.Command, []string) error { return act() })(nil, nil)
	}
	assert.NoError(t, outcomeOf(func() error { return nil }))
	assert.ErrorAs(t, outcomeOf(func() error { return errors.New("disk full") }), new(failure))
	assert.NotErrorAs(t, outcomeOf(func() error { return fmt.Errorf("--lr: %w", usageErrorf("negative")) }), new(failure))
	assert.EqualError(t, outcomeOf(func() error { return context.Canceled }), "interrupted")
	assert.ErrorContains(t, outcomeOf(func() error { panic("oops") }), "internal error: oops")
}

func TestAnInterruptEndsAWaitForInput(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	stdin, typist := io.Pipe()
	defer typist.Close()
	go func() {
		_, _ = io.WriteString(typist, "x,y\n") // returns once the command is reading
		interrupt()
	}()
	var stderr strings.Builder
	assert.Equal(t, exitFailure, run(ctx, []string{"fit", "y = a*x", "-", "a=1"}, stdin, io.Discard, &stderr))
	assert.Equal(t, "adjoint fit: interrupted\n", stderr.String())
}

func TestVersion(t *testing.T) {
	assert.Equal(t, runtime.Version(), adjointJSON[map[string]string](t, "version")["go"])
	assert.Contains(t, adjoint(t, "version").stdout, runtime.GOARCH)
}

func TestJSONKeepsOrderAndSpellsNonFiniteNumbers(t *testing.T) {
	var numbers object[number]
	numbers.add("z", 0.1)
	numbers.add(`"`, number(math.NaN()))
	numbers.add("b", number(math.Inf(1)))
	numbers.add("a", number(math.Inf(-1)))
	var text strings.Builder
	require.NoError(t, printJSON(&text, numbers))
	assert.Equal(t, `{"z":0.1,"\"":"NaN","b":"Inf","a":"-Inf"}`+"\n", text.String())
}

func TestTablesAlignWideTextAndEscapeControls(t *testing.T) {
	var text strings.Builder
	require.NoError(t, printTable(&text, "lr", [][]string{{"密度", "1", "2"}, {"a\x1b\n", "10", "200"}, {"e\u0301"}}))
	assert.Equal(t, "密度      1    2\na\\x1b\\n  10  200\ne\u0301\n", text.String())
}
