package main

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn/data"
	"github.com/adjoint/adjoint/ops/expr"
)

// An evaluation is a formula applied to the values on a command line.
type evaluation struct {
	result graph.Node
	steps  []graph.Node
	wrt    []graph.Node // the variables to differentiate by; the others are data
}

// evaluateFormula reads FORMULA NAME=VALUE ..., and the names of --wrt, of which none means all.
func evaluateFormula(args, wrt []string) (e evaluation, err error) {
	if len(args) == 0 {
		return e, usageErrorf("give a formula and its variables' values, as in 'x*y' x=2 y=3")
	}
	formula, err := expr.Parse(args[0])
	if err != nil {
		return e, err
	}
	g, values := graph.New(), map[string]graph.Node{}
	var names []string
	for _, arg := range args[1:] {
		name, value, err := parseAssignment(arg)
		if err != nil {
			return e, err
		}
		if _, ok := values[name]; ok {
			return e, usageErrorf("%q is given a value twice", name)
		}
		names, values[name] = append(names, name), g.Tensor(name, value)
	}
	if err := formula.CheckNames(names...); err != nil {
		return e, fmt.Errorf("%w\nGive each variable after the formula, as NAME=VALUE", err)
	}
	if err := checkAllUsed(formula.Variables(), names, args[1:]); err != nil {
		return e, err
	}
	if e.wrt, err = pick(values, names, wrt); err != nil {
		return e, err
	}
	e.result, e.steps, err = formula.ApplySteps(g, values)
	return e, err
}

func checkAllUsed(variables, names, args []string) error {
	if len(names) == len(variables) {
		return nil
	}
	i := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(variables, name) })
	advice := "which has no variables"
	if len(variables) > 0 {
		advice = "whose variables are " + strings.Join(variables, ", ")
	}
	if alone, err := expr.Parse(names[i]); err == nil && len(alone.Variables()) == 0 {
		advice = fmt.Sprintf("where %s is a constant unless it is in back-quotes", names[i])
	}
	return usageErrorf("%.40s: %q is not used by the formula, %s", args[i], names[i], advice)
}

func pick(values map[string]graph.Node, names, wrt []string) ([]graph.Node, error) {
	if len(wrt) == 0 {
		wrt = names
	}
	nodes, seen := make([]graph.Node, len(wrt)), map[string]bool{}
	for i, given := range wrt {
		name := bareName(given)
		node, ok := values[name]
		if !ok {
			return nil, usageErrorf("--wrt: %q is not among the variables, which are %s", name, strings.Join(names, ", "))
		}
		if seen[name] {
			return nil, usageErrorf("--wrt: %q is listed twice", name)
		}
		nodes[i], seen[name] = node, true
	}
	return nodes, nil
}

func bareName(name string) string { return strings.Trim(strings.TrimSpace(name), "`") }

// parseAssignment reads NAME=VALUE, where the value is @FILE.npy or a formula with no variables.
func parseAssignment(arg string) (name string, value *graph.Tensor, err error) {
	afterQuotes := 0
	if strings.HasPrefix(arg, "`") {
		afterQuotes = strings.IndexByte(arg[1:], '`') + 1
	}
	rest, text, ok := strings.Cut(arg[afterQuotes:], "=")
	if name = bareName(arg[:afterQuotes] + rest); !ok || name == "" || strings.TrimSpace(text) == "" || isSplitList(text) {
		return "", nil, usageErrorf("expected NAME=VALUE, not %.40q; a formula or a list with spaces goes in quotes", arg)
	}
	if path, ok := strings.CutPrefix(text, "@"); ok {
		value, err = data.ReadNPY(path)
	} else if strings.HasSuffix(text, ".npy") {
		err = usageErrorf("to read a file, write %s=@%s", name, text)
	} else {
		value, err = parseValue(text)
	}
	if err != nil {
		return "", nil, fmt.Errorf("the value of %s: %w", name, err)
	}
	return name, value, nil
}

// isSplitList reports whether the shell seems to have cut a list at a space.
func isSplitList(text string) bool {
	return strings.HasPrefix(text, "[") && !strings.Contains(text, "]")
}

func parseValue(text string) (*graph.Tensor, error) {
	formula, err := expr.Parse(text)
	if err != nil {
		return nil, err
	}
	// These are how the command itself prints them.
	g := graph.New()
	value, err := formula.Apply(g, map[string]graph.Node{"Inf": g.Scalar("", math.Inf(1)), "NaN": g.Scalar("", math.NaN())})
	if err != nil {
		return nil, err
	}
	return value.Tensor(), nil
}

const formulaAnnotation = "formula"

// takesFormula marks a command whose first argument may start with a minus sign.
func takesFormula(cmd *cobra.Command) *cobra.Command {
	cmd.Annotations = map[string]string{formulaAnnotation: ""}
	return cmd
}

// protectFormula moves such a command's arguments behind "--", where cobra takes none for a flag.
func protectFormula(root *cobra.Command, args []string) []string {
	cmd, rest, err := root.Find(args)
	if _, ok := cmd.Annotations[formulaAnnotation]; err != nil || !ok {
		return args
	}
	cmd.InitDefaultHelpFlag()
	looksLikeFlag := regexp.MustCompile(`^(?:--([a-z][a-z-]+)|-([a-zA-Z]))(=|$)`)
	flags, plain := []string{cmd.Name()}, []string{"--"}
	for i := 0; i < len(rest); i++ {
		if rest[i] == "--" {
			plain = append(plain, rest[i+1:]...)
			break
		}
		match := looksLikeFlag.FindStringSubmatch(rest[i])
		if match == nil {
			plain = append(plain, rest[i])
			continue
		}
		long, short, hasValue := match[1], match[2], match[3] != ""
		flag := cmd.Flags().Lookup(long)
		if short != "" {
			isVariable := slices.ContainsFunc(rest, func(arg string) bool { return strings.HasPrefix(arg, short+"=") })
			if flag = cmd.Flags().ShorthandLookup(short); flag == nil || isVariable && len(plain) == 1 {
				plain = append(plain, rest[i])
				continue
			}
		}
		flags = append(flags, rest[i])
		if flag != nil && flag.NoOptDefVal == "" && !hasValue {
			if i++; i == len(rest) {
				return flags // cobra says which value is missing
			}
			flags = append(flags, rest[i])
		}
	}
	return append(flags, plain...)
}
