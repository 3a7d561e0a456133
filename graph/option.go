package graph

// Option is a setting of [New] and [Compile]: a [Precision], a [Mode] or a [Seed].
type Option interface{ set(*settings) }

type settings struct {
	precision Precision
	mode      Mode
	seed      Seed
}

func settingsOf(options []Option) settings {
	s := settings{precision: Float64}
	for _, option := range options {
		option.set(&s)
	}
	return s
}

// Precision is the floating-point type of every value in a graph.
type Precision uint8

// The precisions. The zero Precision leaves the choice to whatever takes it: Float64, in this package.
const (
	Float64 Precision = iota + 1
	Float32
)

func (p Precision) set(s *settings) {
	if p != 0 {
		s.precision = p
	}
}

// String returns "float64" or "float32".
func (p Precision) String() string {
	if p == Float32 {
		return "float32"
	}
	return "float64"
}

// Mode says whether ops that only belong in training, such as dropout, are on.
type Mode uint8

// The modes. Inference is the default.
const (
	Inference Mode = iota
	Training
)

func (m Mode) set(s *settings) { s.mode = m }

// Seed starts the stream of random draws. The default is 0.
type Seed uint64

func (seed Seed) set(s *settings) { s.seed = seed }
