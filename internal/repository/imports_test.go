package repository

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	root   = "../.."
	module = "github.com/adjoint/adjoint/"
)

// floors lists the packages from the top down. A package imports only from floors below its own.
var floors = [][]string{
	{"cmd/adjoint", "internal/bench", "internal/bench/sweep", "internal/exchange", "internal/repository"},
	{"nn/workflow"},
	{"nn/data", "nn/onnx", "nn/lsq"},
	{"nn"},
	{"nn/feature", "internal/safetensors", "internal/oracle"},
	{"ops/expr"},
	{"ops"},
	{"graph"},
	{"internal/program", "internal/dot"},
	{"internal/kernel", "internal/kernel/exact", "internal/atomicfile", "internal/half", "internal/finite", "internal/plural", "internal/dot/dottest", "internal/property", "nn/internal/cell"},
}

// libraries lists what a package may import from other modules.
var libraries = map[string][]string{
	"cmd/adjoint":          {"github.com/spf13/", "github.com/schollz/progressbar", "github.com/rivo/uniseg", "golang.org/x/term", "gonum.org/"},
	"nn/data":              {"golang.org/x/text", "golang.org/x/image", "github.com/klauspost/compress", "github.com/bep/imagemeta"},
	"nn/onnx":              {"google.golang.org/protobuf/encoding/protowire"},
	"nn/lsq":               {"gonum.org/v1/gonum"},
	"nn":                   {"gonum.org/v1/gonum"},
	"nn/internal/cell":     {"golang.org/x/text"},
	"internal/kernel":      {"golang.org/x/sys/cpu"},
	"internal/dot/dottest": {"github.com/stretchr/testify"},
	"internal/property":    {"pgregory.net/rapid"},
}

func floorOf(t *testing.T, pkg string) int {
	floor := slices.IndexFunc(floors, func(packages []string) bool { return slices.Contains(packages, pkg) })
	require.GreaterOrEqual(t, floor, 0, "%s has no floor", pkg)
	return floor
}

func goCommand(t *testing.T, args ...string) string {
	command := exec.CommandContext(t.Context(), "go", args...)
	var stderr strings.Builder
	command.Dir, command.Stderr = root, &stderr
	out, err := command.Output()
	require.NoError(t, err, stderr.String())
	return string(out)
}

func TestImportsPointDown(t *testing.T) {
	for line := range strings.Lines(goCommand(t, "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		paths := strings.Fields(line)
		pkg := strings.TrimPrefix(paths[0], module)
		floor := floorOf(t, pkg)
		for _, path := range paths[1:] {
			host, _, _ := strings.Cut(path, "/")
			if ours, ok := strings.CutPrefix(path, module); ok {
				assert.Less(t, floor, floorOf(t, ours), "%s imports %s", pkg, ours)
			} else if strings.Contains(host, ".") || path == "C" {
				allowed := slices.ContainsFunc(libraries[pkg], func(prefix string) bool { return strings.HasPrefix(path, prefix) })
				assert.True(t, allowed, "%s imports %s", pkg, path)
			}
		}
	}
}
