package nn

import "errors"

// ErrNotFinite is wrapped by the error of [Train] when the loss or a weight becomes NaN or infinite.
var ErrNotFinite = errors.New("not finite")

// History is what happened in [Train].
type History struct {
	Epochs []Epoch
	// Best is the number of the epoch after which the model was as it is now, or 0 for none.
	Best int
	Stop Stop
}

// Epoch is one pass over the rows, or one iteration of [LBFGS].
type Epoch struct {
	// Number counts from 1.
	Number int
	// Loss is the mean over the rows, each before its batch's update, without the L2 penalty.
	Loss float64
	// ValidationLoss is taken after the epoch. It is NaN where nothing is validated.
	ValidationLoss float64
}

// Stop is why training ended.
type Stop uint8

// The reasons to stop.
const (
	Completed    Stop = iota // every epoch that was asked for has run
	StoppedEarly             // the validation loss no longer fell
	Converged                // L-BFGS found a minimum
	NotConverged             // the loss was still falling at the limit of epochs, or L-BFGS found no way down
	Separable                // a linear model with no penalty separates the classes, or some of their rows, so no weights are best
	Interrupted              // the context ended
	Failed                   // Train's error says why
)

// String returns the reason in lower case.
func (s Stop) String() string {
	return [...]string{"completed", "stopped early", "converged", "not converged", "separable", "interrupted", "failed"}[min(s, Failed)]
}
