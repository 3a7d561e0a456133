package nn_test

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/nn"
)

func TestAResumedRunEqualsAnUnbrokenOne(t *testing.T) {
	examples := blobExamples(70, 5, 3, 1)
	newModel := func() nn.Model { return must(nn.NewMLP(nn.MLPConfig{Sizes: []int{5, 32, 3}, Dropout: 0.2})) }
	for _, config := range []nn.Config{
		{Epochs: 6, Seed: 4},
		{Epochs: 6, Optimizer: nn.SGD{Momentum: 0.9}, L2: 0.01},
		{Patience: 6, Optimizer: nn.Adam{LearningRate: 0.03}},
	} {
		config.BatchSize, config.Schedule = 16, nn.StepDecay(1.5, 0.9)
		unbroken := newModel()
		want := train(t, unbroken, examples, config)
		// These stop within epochs, before their short batches and at their ends.
		for _, steps := range []int{1, 3, 4, 5, 13, 22} {
			ctx, cancel := context.WithCancel(t.Context())
			broken, first := config, newModel()
			broken.Checkpoint = filepath.Join(t.TempDir(), "checkpoint")
			broken.Schedule = func(epochs float64) float64 {
				if steps--; steps == 0 {
					cancel()
				}
				return config.Schedule(epochs)
			}
			_, err := nn.Train(ctx, first, examples, broken)
			require.ErrorIs(t, err, context.Canceled)
			assert.Equal(t, weights(first), weights(must(nn.Load(broken.Checkpoint))))

			broken.Resume = broken.Checkpoint
			for range 2 { // the second resumes a finished run
				resumed := newModel()
				assert.Equal(t, fmt.Sprint(want), fmt.Sprint(train(t, resumed, examples, broken)))
				require.Equal(t, weights(unbroken), weights(resumed))
			}
		}
	}
}

func TestResumingForMoreEpochs(t *testing.T) {
	path, examples := filepath.Join(t.TempDir(), "checkpoint"), blobExamples(70, 5, 3, 1)
	unbroken, resumed := mlp(5, 8, 3), mlp(5, 8, 3)
	train(t, unbroken, examples, nn.Config{Epochs: 5})
	train(t, mlp(5, 8, 3), examples, nn.Config{Epochs: 2, Checkpoint: path})
	train(t, resumed, examples, nn.Config{Epochs: 5, Resume: path})
	assert.Equal(t, weights(unbroken), weights(resumed))

	refusal := func(model nn.Model, examples nn.Examples, config nn.Config) error {
		config.Resume = path
		_, err := nn.Train(t.Context(), model, examples, config)
		return err
	}
	assert.ErrorContains(t, refusal(resumed, examples, nn.Config{Epochs: 1}), "reached epoch 2")
	assert.ErrorContains(t, refusal(resumed, examples, nn.Config{Epochs: 5, Seed: 2}), `the seed was "0", and is now "2"`)
	assert.ErrorContains(t, refusal(resumed, examples, nn.Config{Epochs: 5, Optimizer: nn.SGD{}}), "the optimizer")
	assert.ErrorContains(t, refusal(resumed, blobExamples(70, 5, 3, 2), nn.Config{Epochs: 5}), "training data")
	assert.ErrorContains(t, refusal(mlp(5, 9, 3), examples, nn.Config{Epochs: 5}), "[8 5] in the file, but [9 5]")
	assert.ErrorContains(t, refusal(must(nn.NewMLP(nn.MLPConfig{Sizes: []int{5, 8, 3}, Activation: nn.Tanh})), examples, nn.Config{Epochs: 5}), "tanh")
	require.NoError(t, nn.Save(path, resumed))
	assert.ErrorContains(t, refusal(resumed, examples, nn.Config{Epochs: 5}), "not a checkpoint")
}
