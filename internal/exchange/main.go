// Exchange is the Go side of check_torch.py and check_onnx.py, which hold sample models against
// the real PyTorch and ONNX Runtime.
//
//	exchange write DIR          writes each sample as NAME.safetensors and NAME.onnx, and prints its answers
//	exchange forward NAME FILE  fills that sample's model from FILE, and prints its outputs
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/atomicfile"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/feature"
	"github.com/adjoint/adjoint/nn/onnx"
)

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:], json.NewEncoder(os.Stdout)); err != nil {
		log.Fatal(err)
	}
}

func run(args []string, out *json.Encoder) error {
	switch {
	case len(args) == 2 && args[0] == "write":
		all := map[string]answers{}
		for name, s := range samples {
			var err error
			if all[name], err = s.write(filepath.Join(args[1], name)); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return out.Encode(all)
	case len(args) == 3 && args[0] == "forward":
		s := samples[args[1]]
		p, err := s.predictor()
		if err != nil {
			return err
		}
		if err := nn.LoadWeights(args[2], p); err != nil {
			return err
		}
		return out.Encode(s.outputs(p))
	default:
		return errors.New("usage: exchange write DIR, or exchange forward NAME FILE")
	}
}

// answers are what a sample is and what it gives. Matrices are flat, in row-major order.
type answers struct {
	Config      nn.MLPConfig
	Encoder     *feature.Encoder
	Raw         []*float64 // null is missing
	Inputs      []float64
	Outputs     []float64
	Predictions []float64
	Labels      []int
}

func (s sample) write(stem string) (a answers, err error) {
	p, err := s.predictor()
	if err != nil {
		return a, err
	}
	if err := nn.Save(stem+".safetensors", p); err != nil {
		return a, err
	}
	if err := atomicfile.Write(stem+".onnx", func(w io.Writer) error { return onnx.Write(w, p) }); err != nil {
		return a, err
	}
	return s.answers(p)
}

func (s sample) answers(p *nn.Predictor) (answers, error) {
	predictions, err := p.Predict(s.raw())
	if err != nil {
		return answers{}, err
	}
	a := answers{Config: s.config, Encoder: s.encoder, Inputs: s.inputs().Floats(), Outputs: s.outputs(p), Predictions: predictions.Floats()}
	for _, v := range s.raw().Floats() {
		if a.Raw = append(a.Raw, &v); math.IsNaN(v) {
			a.Raw[len(a.Raw)-1] = nil
		}
	}
	target := feature.Target{Positive: 1}
	if s.encoder != nil {
		target = s.encoder.Target
	}
	for row := 0; row < sampleRows && p.Task() == nn.Classify; row++ {
		a.Labels = append(a.Labels, target.Choose(predictions.Rows(row, row+1).Floats()))
	}
	return a, nil
}

func (s sample) outputs(p *nn.Predictor) []float64 {
	return p.Forward(graph.New(p.Params()[0].Precision()).Tensor("x", s.inputs())).Tensor().Floats()
}
