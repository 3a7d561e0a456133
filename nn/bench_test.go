package nn_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/ops"
)

// BenchmarkTrain times Train on shuffled rows, its compilation included, against a bare
// compiled step that rotates through 16 ready batches. They take turns, so that both meet
// the same machine.
func BenchmarkTrain(b *testing.B) {
	for _, c := range []struct {
		sizes               []int
		rows, batch, epochs int
	}{
		{[]int{64, 32, 10}, 1792, 32, 200},
		{[]int{784, 256, 128, 10}, 60_032, 128, 2},
		{[]int{64, 10}, 1792, 32, 200},
		{[]int{20, 128, 10}, 64_000, 32, 5},
		{[]int{100, 37, 10}, 2000, 1, 10},
	} {
		b.Run(fmt.Sprint(c.sizes), func(b *testing.B) {
			x := normal(1, graph.Float32, c.rows, c.sizes[0])
			_, y := blobs(c.rows, 10, 10, 0)
			var ready [16][]*graph.Tensor
			for i := range ready {
				ready[i] = []*graph.Tensor{x.Rows(i*c.batch, (i+1)*c.batch), y.Rows(i*c.batch, (i+1)*c.batch)}
			}
			model, method := mlp(c.sizes...), nn.Adam{LearningRate: 1e-4}
			optimizer := must(nn.NewOptimizer(method, model.Params()))
			step := graph.Compile(func(in []graph.Node) []graph.Node {
				loss := ops.Mean(nn.CrossEntropy(model.Forward(in[0]), in[1]))
				optimizer.Minimize(loss)
				return []graph.Node{loss}
			}, graph.Float32, graph.Training)
			out, steps := must(step.Run(ready[0]...)), c.epochs*c.rows/c.batch

			var bare, trained time.Duration
			for b.Loop() {
				start := time.Now()
				for i := range steps {
					if err := step.RunInto(out, ready[i%len(ready)]...); err != nil {
						b.Fatal(err)
					}
				}
				bare += time.Since(start)
				fresh := mlp(c.sizes...)
				start = time.Now()
				train(b, fresh, must(nn.NewExamples(x, y)), nn.Config{Epochs: c.epochs, BatchSize: c.batch, Optimizer: method})
				trained += time.Since(start)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(bare)/float64(b.N*steps), "bare-ns/step")
			b.ReportMetric(float64(trained)/float64(b.N*steps), "train-ns/step")
			b.ReportMetric(float64(trained)/float64(bare), "train/bare")
		})
	}
}

func BenchmarkPredict(b *testing.B) {
	model := mlp(784, 256, 128, 10)
	p, row := must(nn.NewPredictor(model, nil)), normal(1, graph.Float32, 1, 784)
	bare := graph.Compile(func(in []graph.Node) []graph.Node {
		return []graph.Node{ops.Softmax(model.Forward(in[0]), -1)}
	}, graph.Float32)
	out, many := must(bare.Run(row)), normal(1, graph.Float32, 10_000, 784)
	for _, c := range []struct {
		name string
		call func() error
	}{
		{"bare", func() error { return bare.RunInto(out, row) }},
		{"into", func() error { return p.PredictInto(out[0], row) }},
		{"one", func() error { _, err := p.Predict(row); return err }},
		{"10000", func() error { _, err := p.Predict(many); return err }},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			require.NoError(b, c.call())
			for b.Loop() {
				_ = c.call()
			}
		})
	}
	b.Run("64-goroutines", func(b *testing.B) {
		b.SetParallelism(max(64/runtime.GOMAXPROCS(0), 1))
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				must(p.Predict(row))
			}
		})
	})
}
