package nn_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/feature"
)

// These two were written in format version 1, and are never written again.
const (
	savedModel      = "testdata/model-v1.safetensors"
	savedCheckpoint = "testdata/checkpoint-v1.safetensors"
)

func TestALoadedModelPredictsTheSameBits(t *testing.T) {
	path, rows := filepath.Join(t.TempDir(), "model"), graph.NewTensor([]float64{140, 0, math.NaN(), 1}, 2, 2)
	for _, config := range []nn.MLPConfig{
		{Sizes: []int{3, 7, 1}, Activation: nn.LeakyReLU(1.0 / 3), Task: nn.Regress},
		{Sizes: []int{3, 4, 4, 1}, Activation: nn.GELU, Dropout: 0.1, LayerNorm: true, Task: nn.Regress, Precision: graph.Float64},
	} {
		model := must(nn.NewMLP(config))
		original := must(nn.NewPredictor(model, housePrices()))
		require.NoError(t, nn.Save(path, original))
		loaded := must(nn.Load(path))
		assert.Equal(t, model.Config(), loaded.Model().(*nn.MLP).Config())
		assert.Equal(t, housePrices(), loaded.Encoder())
		assert.Equal(t, must(original.Predict(rows)), must(loaded.Predict(rows)))

		file := must(os.ReadFile(path))
		require.NoError(t, nn.Save(path, loaded))
		assert.Equal(t, file, must(os.ReadFile(path)))
	}
}

func TestAUsersModelIsSavedWithItsPreprocessing(t *testing.T) {
	path, record := filepath.Join(t.TempDir(), "model"), map[string]any{"area": 90.0, "town": "a"}
	newModel := func(seed graph.Seed) nn.Model {
		return nn.Sequential{nn.NewLinear("密度", 3, 1, nn.Init{Seed: seed}), nn.Tanh}
	}
	original := must(nn.NewPredictor(newModel(1), housePrices()))
	require.NoError(t, nn.Save(path, original))
	assert.Equal(t, must(original.PredictRecord(record)), must(must(nn.LoadInto(path, newModel(2))).PredictRecord(record)))
	_, err := nn.Load(path)
	assert.ErrorContains(t, err, "nn.LoadInto")
}

func TestPyTorchsFilesPredictAndTrainAsInPyTorch(t *testing.T) {
	var want struct {
		X, Losses     []float64
		Labels        []int32
		Probabilities map[string][]float64
	}
	require.NoError(t, json.Unmarshal(must(os.ReadFile("testdata/pytorch.json")), &want))
	require.Len(t, want.Probabilities, 4)
	x := graph.NewTensor(want.X, 4, 3)
	for p, tolerance := range map[graph.Precision]float64{graph.Float32: 1e-5, graph.Float64: exact} {
		model := must(nn.NewMLP(nn.MLPConfig{Sizes: []int{3, 5, 3}, Activation: nn.GELU, LayerNorm: true, Precision: p}))
		for name, probabilities := range want.Probabilities {
			require.NoError(t, nn.LoadWeights("testdata/pytorch-"+name+".safetensors", model))
			assert.InDeltaSlice(t, probabilities, must(must(nn.NewPredictor(model, nil)).Predict(x)).Floats(), tolerance, name)
		}
		require.NoError(t, nn.LoadWeights("testdata/pytorch-bfloat16.safetensors", model))
		examples := must(nn.NewExamples(x, graph.NewTensor(want.Labels, 4)))
		for i, epoch := range train(t, model, examples, nn.Config{Epochs: 10, Optimizer: nn.Adam{LearningRate: 0.01}}).Epochs {
			assert.InDelta(t, want.Losses[i], epoch.Loss, tolerance)
		}
	}
}

func TestAMismatchNamesTheTensorAndChangesNothing(t *testing.T) {
	const path = "testdata/pytorch-float32.safetensors"
	for want, model := range map[string]nn.Model{
		`tensor "3.weight" has shape [3 5] in the file, but [2 5] in the model`: must(nn.NewMLP(nn.MLPConfig{Sizes: []int{3, 5, 2}, LayerNorm: true})),
		`needs tensor "2.weight" of shape [3 5]`:                                mlp(3, 5, 3),
		`no parameter for tensor "1.bias"`:                                      mlp(3, 5),
	} {
		before := weights(model)
		assert.ErrorContains(t, nn.LoadWeights(path, model), want)
		assert.Equal(t, before, weights(model))
	}
	_, err := nn.Load(path)
	assert.ErrorContains(t, err, "nn.LoadWeights")
	_, err = nn.Load("testdata/absent")
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

// version1Run is the training that the saved files came from.
func version1Run(epochs int) (*nn.Predictor, nn.Examples, nn.Config) {
	encoder := housePrices()
	encoder.Target = feature.Target{Name: "price", Classes: []string{"cheap", "dear"}, Positive: 1}
	model := must(nn.NewMLP(nn.MLPConfig{Sizes: []int{3, 4, 1}, Activation: nn.LeakyReLU(0.1), Precision: graph.Float64}))
	x := graph.NewTensor([]float64{-2, 1, 0, 3, 1, 0, -1, 0, 1, 2, 0, 1, 0, 0, 1}, 5, 3)
	examples := must(nn.NewExamples(x, graph.NewTensor([]int32{0, 1, 0, 1, 0}, 5)))
	return must(nn.NewPredictor(model, encoder)), examples, nn.Config{Epochs: epochs, BatchSize: 2, Optimizer: nn.Adam{LearningRate: 0.02}}
}

func TestFilesOfVersion1StillLoadAndResume(t *testing.T) {
	resumed, examples, config := version1Run(20)
	config.Resume = savedCheckpoint
	train(t, resumed, examples, config)
	saved := must(nn.Load(savedModel))
	assert.InDeltaSlice(t, weights(saved), weights(resumed), 1e-10)
	assert.Equal(t, resumed.Encoder(), saved.Encoder())
	assert.Equal(t, resumed.Model().(*nn.MLP).Config(), saved.Model().(*nn.MLP).Config())
}

func TestBrokenWeightsAreNotSaved(t *testing.T) {
	path, model := filepath.Join(t.TempDir(), "model"), mlp(2, 1)
	model.Params()[1].Set(graph.NewTensor([]float64{math.NaN()}, 1))
	assert.ErrorContains(t, nn.Save(path, model), `"0.bias" is not finite`)
	assert.NoFileExists(t, path)
}

// edited returns the saved model with a change to its header, and no checksum.
func edited(old, replacement string) []byte {
	file := must(os.ReadFile(savedModel))
	end := 8 + binary.LittleEndian.Uint64(file)
	header := strings.NewReplacer("adjoint.crc32", "unchecked", old, replacement).Replace(string(file[8:end]))
	return bytes.Join([][]byte{binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), file[end:]}, nil)
}

func load(path string, file []byte) (*nn.Predictor, error) {
	return nn.Load(must(path, os.WriteFile(path, file, 0o600)))
}

func TestCorruptModelsAreRefusedWithoutAllocatingWhatTheyClaim(t *testing.T) {
	path, whole := filepath.Join(t.TempDir(), "model"), must(os.ReadFile(savedModel))
	for want, file := range map[string][]byte{
		"truncated":           whole[:len(whole)-1],
		"checksum":            bytes.Replace(whole, []byte("100"), []byte("101"), 1),
		`version "2"`:         edited(`version":"1"`, `version":"2"`),
		"but it holds 21":     edited("[3,4,1]", "[30000,30000,1]"),
		"[4 3] in the file":   edited("[3,4,1]", "[3,2,1]"),
		`activation "swish`:   edited("leaky_relu", "swish"),
		`precision "float16"`: edited("float64", "float16"),
		"has 3 classes":       edited(`\"cheap\"`, `\"free\",\"cheap\"`),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := load(path, file)
		runtime.ReadMemStats(&after)
		assert.ErrorContains(t, err, want)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("[3,4,1]", "[3,4,1]")
	f.Add(`\"layer_norm\":false`, `\"layer_norm\":true`)
	f.Add(`\"scale\":20`, `\"scale\":1e-300,\"unit\":\"kg\"`)
	f.Add(`\"target\"`, `\"shape\":[1,2],\"pixels\":false,\"target\"`)
	f.Add("classify", "regress")
	f.Add("F64", "F32")
	path := filepath.Join(f.TempDir(), "model")
	f.Fuzz(func(t *testing.T, old, replacement string) {
		p, err := load(path, edited(old, replacement))
		if err != nil {
			return
		}
		features := p.Model().(*nn.MLP).Config().Sizes[0]
		if p.Encoder() != nil {
			features = p.Encoder().Features()
		}
		_, err = p.Predict(graph.Zeros(graph.Float64, 3, features))
		require.NoError(t, err)
		_, _ = p.PredictRecord(map[string]any{"area": 1.0, "town": "a"})
	})
}
