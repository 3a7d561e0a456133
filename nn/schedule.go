package nn

import "math"

// Schedule gives the factor on the learning rate once so many epochs are done. It is asked
// before each step, so the number has a fraction.
type Schedule func(epochs float64) float64

// CosineDecay falls from 1 to 0 along half a cosine wave, over so many epochs.
func CosineDecay(epochs float64) Schedule {
	return func(done float64) float64 { return (1 + math.Cos(math.Pi*min(done/epochs, 1))) / 2 }
}

// StepDecay multiplies the rate by factor every so many epochs.
func StepDecay(every, factor float64) Schedule {
	return func(done float64) float64 { return math.Pow(factor, math.Floor(done/every)) }
}

// Warmup rises evenly from 0 to 1 over so many epochs, and then starts another schedule,
// or stays at 1 if that is nil.
func Warmup(epochs float64, then Schedule) Schedule {
	return func(done float64) float64 {
		switch {
		case done < epochs:
			return done / epochs
		case then == nil:
			return 1
		}
		return then(done - epochs)
	}
}
