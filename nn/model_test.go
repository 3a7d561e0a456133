package nn_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn"
)

func TestParametersAreNamedAsInPyTorch(t *testing.T) {
	names := func(config nn.MLPConfig) (all []string) {
		config.Sizes = []int{2, 3, 1}
		for _, p := range must(nn.NewMLP(config)).Params() {
			all = append(all, p.Name())
		}
		return all
	}
	assert.Equal(t, []string{"0.weight", "0.bias", "2.weight", "2.bias"}, names(nn.MLPConfig{}))
	assert.Equal(t, []string{"0.weight", "0.bias", "1.weight", "1.bias", "4.weight", "4.bias"}, names(nn.MLPConfig{LayerNorm: true, Dropout: 0.1}))
}

func TestStartingWeights(t *testing.T) {
	for activation, variance := range map[nn.Activation]float64{nn.ReLU: 2, nn.Tanh: 1, nn.LeakyReLU(0.5): 1.6} {
		model := must(nn.NewMLP(nn.MLPConfig{Sizes: []int{3, 200, 100, 1}, Activation: activation}))
		assert.InEpsilon(t, variance/200, stat.Variance(model.Params()[2].Tensor().Floats(), nil), 0.03)
	}
	assert.Equal(t, weights(mlp(3, 3, 3)), weights(mlp(3, 3, 3)))
	assert.NotEqual(t, weights(mlp(3, 3, 3)), weights(must(nn.NewMLP(nn.MLPConfig{Sizes: []int{3, 3, 3}, Seed: 1}))))
	assert.NotEqual(t, weights(nn.NewLinear("a", 3, 3, nn.Init{})), weights(nn.NewLinear("b", 3, 3, nn.Init{})))
	assert.Equal(t, make([]float64, 5), weights(must(nn.NewLogisticRegression(4, 2, 0))))
	assert.Equal(t, make([]float64, 15), weights(must(nn.NewLogisticRegression(4, 3, 0))))
}

func TestBadArchitectures(t *testing.T) {
	for want, config := range map[string]nn.MLPConfig{
		"not []":       {},
		"not [3 0 1]":  {Sizes: []int{3, 0, 1}},
		"dropout rate": {Sizes: []int{3, 1}, Dropout: 1},
		"finite slope": {Sizes: []int{3, 1}, Activation: nn.LeakyReLU(math.NaN())},
		"the limit is": {Sizes: []int{math.MaxInt, math.MaxInt}},
	} {
		_, err := nn.NewMLP(config)
		assert.ErrorContains(t, err, want)
	}
}

func TestActivations(t *testing.T) {
	const x = -0.5
	for a, want := range map[nn.Activation]float64{
		nn.ReLU: 0, nn.LeakyReLU(0.1): 0.1 * x, nn.Tanh: math.Tanh(x), nn.Sigmoid: sigmoid(x),
		nn.GELU: x * math.Erfc(-x/math.Sqrt2) / 2, nn.SiLU: x * sigmoid(x), nn.ELU: math.Expm1(x),
	} {
		assert.InDelta(t, want, a.Forward(graph.New().Scalar("x", x)).Float(), exact, a)
		var read nn.Activation
		require.NoError(t, read.UnmarshalText(must(a.MarshalText())))
		assert.Equal(t, a, read)
	}
	for _, text := range []string{"", "swish", "relu(1)", "leaky_relu(", "leaky_relu(0.1", "leaky_relu(nan)"} {
		assert.Error(t, new(nn.Activation).UnmarshalText([]byte(text)), text)
	}
}

func TestLossesRefuseShapesThatWouldBroadcast(t *testing.T) {
	g := graph.New()
	zeros := func(shape ...int) graph.Node { return g.Tensor("t", graph.Zeros(graph.Float64, shape...)) }
	assert.Equal(t, []int{3}, nn.SquaredError(zeros(3, 1), zeros(3)).Shape())
	assert.Equal(t, []int{3}, nn.SquaredError(zeros(3, 2, 2), zeros(3, 2, 2)).Shape())
	assert.Equal(t, []int{3}, nn.CrossEntropy(zeros(3), zeros(3, 1)).Shape())
	assert.ErrorContains(t, graph.Try(func() { nn.SquaredError(zeros(3, 3), zeros(3)) }), "model_test.go")
	assert.ErrorContains(t, graph.Try(func() { nn.CrossEntropy(zeros(3, 2), zeros(3, 2)) }), "one class number for each row")
	assert.ErrorContains(t, graph.Try(func() { mlp(4, 2).Forward(zeros(3, 5)) }), "rows of 4 numbers, but the batch has shape [3 5]")
}

func TestBalancedWeights(t *testing.T) {
	assert.Equal(t, []float64{2.0 / 3, 1, 2}, nn.BalancedWeights([]int32{0, 0, 0, 2}, 3))
}
