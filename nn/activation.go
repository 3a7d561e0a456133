package nn

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/finite"
	"github.com/adjoint/adjoint/ops"
)

// Activation is a layer that applies one function to each element. It is a comparable
// value that can be saved, and its zero value is [ReLU].
type Activation struct {
	kind  activationKind
	slope float64
}

// The activations that have no setting. Each is the op of the same name.
var (
	ReLU    = Activation{kind: relu}
	Tanh    = Activation{kind: tanh}
	Sigmoid = Activation{kind: sigmoid}
	GELU    = Activation{kind: gelu}
	SiLU    = Activation{kind: silu}
	ELU     = Activation{kind: elu}
)

// LeakyReLU returns the activation that multiplies negative numbers by slope.
func LeakyReLU(slope float64) Activation { return Activation{leakyReLU, slope} }

type activationKind uint8

const (
	relu activationKind = iota
	leakyReLU
	tanh
	sigmoid
	gelu
	silu
	elu
)

const defaultLeak = 0.01

var activationNames = []string{
	relu: "relu", leakyReLU: "leaky_relu", tanh: "tanh", sigmoid: "sigmoid", gelu: "gelu", silu: "silu", elu: "elu",
}

// Forward applies the function.
func (a Activation) Forward(x graph.Node) graph.Node {
	switch a.kind {
	case leakyReLU:
		return ops.LeakyReLU(x, a.slope)
	case tanh:
		return ops.Tanh(x)
	case sigmoid:
		return ops.Sigmoid(x)
	case gelu:
		return ops.GELU(x)
	case silu:
		return ops.SiLU(x)
	case elu:
		return ops.ELU(x)
	default:
		return ops.ReLU(x)
	}
}

// Params returns nil.
func (Activation) Params() []*graph.Param { return nil }

// Gain returns the [Init.Gain] that suits a layer before this activation: He's for the
// rectifiers, which pass half of their input's variance, and 1 for tanh and sigmoid.
func (a Activation) Gain() float64 {
	if a.kind == tanh || a.kind == sigmoid {
		return 1
	}
	return math.Sqrt(2 / (1 + a.slope*a.slope))
}

// Name returns relu, leaky_relu, tanh, sigmoid, gelu, silu or elu.
func (a Activation) Name() string { return activationNames[a.kind] }

// Slope returns a leaky ReLU's slope, and 0 for the others.
func (a Activation) Slope() float64 { return a.slope }

// String returns the name, with a leaky ReLU's slope: "leaky_relu(0.1)".
func (a Activation) String() string {
	if a.kind == leakyReLU {
		return fmt.Sprintf("%s(%v)", a.Name(), a.slope)
	}
	return a.Name()
}

// MarshalText returns what [Activation.String] does.
func (a Activation) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reads what [Activation.String] gives. "leaky_relu" alone has slope 0.01.
func (a *Activation) UnmarshalText(text []byte) error {
	name, setting, hasSetting := strings.Cut(strings.ReplaceAll(strings.ToLower(string(text)), "-relu", "_relu"), "(")
	index := slices.Index(activationNames, name)
	switch kind := activationKind(index); {
	case index < 0 || hasSetting && kind != leakyReLU:
		return fmt.Errorf("activation %q is not one of %s", text, strings.Join(activationNames, ", "))
	case kind != leakyReLU:
		*a = Activation{kind: kind}
	case !hasSetting:
		*a = LeakyReLU(defaultLeak)
	default:
		number, closed := strings.CutSuffix(setting, ")")
		slope, err := strconv.ParseFloat(number, 64)
		if err != nil || !closed || !finite.Is(slope) {
			return fmt.Errorf("activation %q needs a slope such as leaky_relu(0.1)", text)
		}
		*a = LeakyReLU(slope)
	}
	return nil
}
