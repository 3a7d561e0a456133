package nn

import "math"

// DefaultHidden returns sizes of hidden layers that do well on most data with so many rows.
func DefaultHidden(rows int) []int {
	if rows < 4000 {
		return []int{128}
	}
	return []int{256, 128}
}

func defaultBatchSize(rows int) int {
	switch {
	case rows < 4000:
		return 32
	case rows < 10_000:
		return 64
	}
	return 128
}

// withDefaultRate lowers Adam's default rate for an MLP whose inputs are many and not
// centred, as a photo's pixels are. A step moves every weight by about the rate, and so a
// unit by the rate times the sum of its inputs; a move of more than this kills ReLUs.
func withDefaultRate(method Method, model Model, examples Examples) Method {
	const largestMove, lowestRate, sampleRows = 0.3, 1e-5, 256
	adam, isAdam := method.(Adam)
	m, isMLP := model.(*MLP)
	if !isAdam || !isMLP || adam.LearningRate != 0 {
		return method
	}
	var sum float64
	for _, input := range newSweep(evenSample(examples, sampleRows), m.config.Precision).inputMoments(m.inputs()) {
		sum += math.Abs(input.mean)
	}
	if rate := largestMove / sum; rate < defaultAdamRate {
		adam.LearningRate = max(rate, lowestRate)
	}
	return adam
}

// defaultPatience waits for about a thousand steps.
func defaultPatience(stepsPerEpoch int) int { return min(max(1000/stepsPerEpoch, 10), 100) }

const (
	maxEpochs = 1000 // of early stopping
	// With fewer rows, a validation loss is noise, and early stopping watches the training rows.
	minRowsToSplit  = 30
	validationShare = 0.1
	// minProgress is the fall in validation loss, as a share of the first, that renews patience.
	minProgress = 1e-3
	// Validation losses that differ by less than what so many rows add to them count as equal.
	noiseRows = 4
)
