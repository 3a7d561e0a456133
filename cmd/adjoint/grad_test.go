package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/internal/oracle"
)

func TestGradMatchesTheOracle(t *testing.T) {
	cases, err := oracle.Cases()
	require.NoError(t, err)
	require.Greater(t, len(cases), 800)
	for _, c := range cases {
		args := []string{"grad", c.Formula}
		for _, v := range c.Vars {
			args = append(args, v.String())
		}
		if c.Hessian.Tensor != nil {
			args = append(args, "--hessian")
		}
		assert.NoError(t, c.Check(adjointJSON[oracle.Result](t, args...)))
	}
}

func TestGradJSON(t *testing.T) {
	for want, args := range map[string][]string{
		`{"value":6,"grad":{"y":2,"x":3},"hessian":[[0,1],[1,0]],"steps":[{"name":"u","value":6,"grad":1}]}`: {"u = x*y; u", "y=3", "x=2", "--hessian", "--steps"},

		`{"value":12,"grad":{"y":4,"x":12},"hessian":[[0,4],[4,6]]}`: {"x^2*y*z", "x=2", "y=3", "z=1", "--wrt", "y,x", "--hessian"},
		`{"value":[2,6],"grad":{"v":[[2,0],[0,2]],"k":[1,3]}}`:       {"v*k", "v=[1, 3]", "k=2"},
		`{"value":3,"grad":{},"hessian":[],"steps":[]}`:              {"1 + 2", "--hessian", "--steps"},
		`{"value":[],"grad":{"x":[]}}`:                               {"x", "x=[]"},
		`{"value":"-Inf","grad":{"x":"Inf"}}`:                        {"log(x)", "x=0"},
		`{"value":-9,"grad":{"x":-6}}`:                               {"--wrt", "x", "-x^2", "x=3"},
		`{"value":-3,"grad":{"h":-1}}`:                               {"-h", "h=3"},
		`{"value":-3,"grad":{"x":1}}`:                                {"--x", "x=-3"},
		`{"value":-1,"grad":{"x":-1}}`:                               {"--", "-x", "x=sin(pi/2)"},
		`{"value":6,"grad":{"a=b":3,"net pay":2}}`:                   {"`a=b`*`net pay`", "`a=b`=2", "net pay=3"},
	} {
		got := adjoint(t, append([]string{"grad", "--json"}, args...)...)
		assert.Equal(t, want+"\n", got.stdout, got.stderr)
	}
}

func TestGradText(t *testing.T) {
	assert.Equal(t, `value  11

variable  value  gradient
密度          2         3
v[0]          3         2
v[1]          5         1

step  value  gradient
u         6         1

hessian  密度  v[0]  v[1]
密度        0     1     0
v[0]        1     0     0
v[1]        0     0     0
`, adjoint(t, "grad", "u = 密度*v[0]; u + v[1]", "密度=2", "v=[3, 5]", "--steps", "--hessian").stdout)

	assert.Equal(t, `result  value  d/dv[0]  d/dv[1]  d/dk
[0]         3        0        1     3
[1]         2        1        0     2
`, adjoint(t, "grad", "v[::-1]*k", "v=[2, 3]", "k=1").stdout)

	long := adjoint(t, "grad", "sum(v)*k", "v=broadcast_to(1, 5000)", "k=2")
	assert.Contains(t, long.stderr, "--json")
	assert.Regexp(t, `\nk +2 +5000\n`, long.stdout)
}

func TestGradReadsNPY(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.npy")
	const header = "{'descr': '|u1', 'fortran_order': False, 'shape': (2,), }\n"
	require.NoError(t, os.WriteFile(path, []byte("\x93NUMPY\x01\x00"+string(rune(len(header)))+"\x00"+header+"\x03\x04"), 0o600))
	assert.JSONEq(t, `{"value":5,"grad":{"x":[0.6,0.8]}}`, adjoint(t, "grad", "norm(x)", "x=@"+path, "--json").stdout)

	missing := adjoint(t, "grad", "x", "x=@"+path+"z")
	assert.Equal(t, exitFailure, missing.status)
	assert.Contains(t, missing.stderr, "x.npyz")
}

func TestGradSaysWhatWasNotFinite(t *testing.T) {
	for want, args := range map[string][]string{
		"the value is not finite: log(-1) gave NaN in the forward pass":         {"2*log(x - 3)", "x=2"},
		"the value is not finite: the input x holds NaN":                        {"sum(x)", "x=[1, NaN]"},
		"the gradient of x is not finite: the derivative of sqrt(0) gave":       {"cos(sqrt(x))", "x=0"},
		"the gradient of v is not finite: the derivative of sqrt(0) gave +Inf":  {"sqrt(v)", "v=[4, 0]"},
		"the Hessian is not finite: the derivative of pow(0, 1.5) gave +Inf in": {"y + x^1.5", "y=1", "x=0", "--hessian"},
		"step u is not finite: sqrt(-4) gave NaN":                               {"u = sqrt(x); where(x > 0, u, x)", "x=-4", "--steps"},
	} {
		got := adjoint(t, append([]string{"grad"}, args...)...)
		assert.Zero(t, got.status)
		assert.Contains(t, got.stderr, want)
	}
	assert.Empty(t, adjoint(t, "grad", "where(x > 0, sqrt(x), x)", "x=-4", "--hessian").stderr)
}

func TestGradRefusals(t *testing.T) {
	for want, args := range map[string][]string{
		"give a formula": {},
		"column 4: the statement ends where a number, a name or a bracket should come\n  x +\n     ^\n": {"x +", "x=1"},
		`"rate" has no value; did you mean "rat"?`:                                                      {"rate", "rat=1"},
		`y=2: "y" is not used by the formula, whose variables are x`:                                    {"x", "x=1", "y=2"},
		"pi is a constant unless":                                                                       {"pi*x", "x=1", "pi=0.3"},
		`"x" is given a value twice`:                                                                    {"x", "x=1", "x=2"},
		`expected NAME=VALUE, not "+"`:                                                                  {"x", "+", "1"},
		"the value of x: column 10: the list is ragged":                                                 {"x", "x=[[1, 2], [3]]"},
		"column 3: add: shapes [2] and [3]":                                                             {"x + y", "x=[1, 2]", "y=[1, 2, 3]"},
		`--wrt: "z" is not among the variables`:                                                         {"x", "x=1", "--wrt", "z"},
		"a list with spaces goes in quotes":                                                             {"x", "x=[1,", "2]"},
		"write x=@a.npy":                                                                                {"x", "x=a.npy"},
		"greater: shapes [2] and [3]":                                                                   {"x > [1, 2, 3]", "x=[1, 2]"},
		"listed twice":                                                                                  {"x", "x=1", "--wrt", "x,x"},
		"needs an argument":                                                                             {"x", "x=1", "--wrt"},
		"unknown flag: --hesian":                                                                        {"x", "x=1", "--hesian"},
		"needs a scalar result":                                                                         {"x", "x=[1, 2]", "--hessian"},
		"a Hessian of 10000 × 10000 is too large":                                                       {"sum(x)", "x=broadcast_to(1, 1e4)", "--hessian"},
		"a Jacobian of 10000 × 10000 is too large":                                                      {"x", "x=broadcast_to(1, 1e4)"},
		"1e+18 elements is too large":                                                                   {"sum(broadcast_to(x, [1e6, 1e6, 1e6]))", "x=1"},
		"1000 levels":                                                                                   {strings.Repeat("(", 50_000) + "x"},
	} {
		got := adjoint(t, append([]string{"grad"}, args...)...)
		assert.Equal(t, exitWrongCall, got.status, want)
		assert.Contains(t, got.stderr, want)
		assert.Empty(t, got.stdout)
	}
}

func TestAnInterruptDoesNotWaitForTheWork(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	err := untilInterrupted(ctx, func() error {
		interrupt()
		<-t.Context().Done()
		return nil
	})
	assert.ErrorIs(t, err, context.Canceled)
}
