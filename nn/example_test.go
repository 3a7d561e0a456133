package nn_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/ops"
)

// Train a network on exclusive or, save it, and predict from the file.
func Example() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	ctx, path := context.Background(), filepath.Join(folder, "model.safetensors")

	x := graph.NewTensor([]float32{0, 0, 0, 1, 1, 0, 1, 1}, 4, 2)
	y := graph.NewTensor([]int32{0, 1, 1, 0}, 4)
	examples, err := nn.NewExamples(x, y)
	if err != nil {
		panic(err)
	}
	model, err := nn.NewMLP(nn.MLPConfig{Sizes: []int{2, 32, 2}})
	if err != nil {
		panic(err)
	}
	if _, err := nn.Train(ctx, model, examples, nn.Config{Epochs: 2000}); err != nil {
		panic(err)
	}
	if err := nn.Save(path, model); err != nil {
		panic(err)
	}

	predictor, err := nn.Load(path)
	if err != nil {
		panic(err)
	}
	probabilities, err := predictor.Predict(x)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.1f\n", probabilities.Floats())
	// Output: [1.0 0.0 0.0 1.0 0.0 1.0 1.0 0.0]
}

// Huber's loss fits the line y = 2x + 1 despite a wild target.
func ExampleLoss() {
	huber := func(outputs, targets graph.Node) graph.Node {
		miss := ops.Abs(ops.Sub(outputs, targets))
		near := ops.Minimum(miss, 0.1)
		return ops.Sum(ops.Mul(near, ops.Sub(miss, ops.Div(near, 2))), 1)
	}

	x := graph.NewTensor([]float64{0, 1, 2, 3, 4, 5, 6}, 7, 1)
	y := graph.NewTensor([]float64{1, 3, 5, 70, 9, 11, 13}, 7, 1)
	examples, _ := nn.NewExamples(x, y)
	model, _ := nn.NewLinearRegression(1, 1, graph.Float64)
	if _, err := nn.Train(context.Background(), model, examples, nn.Config{Loss: huber}); err != nil {
		log.Fatal(err)
	}
	slope, intercept := model.Params()[0].Tensor(), model.Params()[1].Tensor()
	fmt.Printf("%.1f %.1f\n", slope.Floats(), intercept.Floats())
	// Output: [2.0] [1.0]
}

// A training loop written by hand, which runs eagerly and allocates nothing.
func ExampleOptimizer() {
	x := graph.NewTensor([]float64{0, 1, 2, 3}, 4, 1)
	y := graph.NewTensor([]float64{1, 3, 5, 7}, 4, 1)
	model, _ := nn.NewLinearRegression(1, 1, graph.Float64)

	optimizer, err := nn.NewOptimizer(nn.SGD{LearningRate: 0.1, Momentum: 0.9}, model.Params())
	if err != nil {
		log.Fatal(err)
	}
	g := graph.New(graph.Float64, graph.Training)
	for range 200 {
		g.Reset()
		outputs := model.Forward(g.Tensor("x", x))
		optimizer.Minimize(ops.Mean(nn.SquaredError(outputs, g.Tensor("y", y))))
	}

	fmt.Printf("%.2f %.2f\n", model.Params()[0].Tensor().Floats(), model.Params()[1].Tensor().Floats())
	// Output: [2.00] [1.00]
}

// The same loop with its whole step compiled.
func ExampleOptimizer_compiled() {
	x := graph.NewTensor([]float64{0, 1, 2, 3}, 4, 1)
	y := graph.NewTensor([]float64{1, 3, 5, 7}, 4, 1)
	model, _ := nn.NewLinearRegression(1, 1, graph.Float64)
	optimizer, _ := nn.NewOptimizer(nn.SGD{LearningRate: 0.1, Momentum: 0.9}, model.Params())

	step := graph.Compile(func(in []graph.Node) []graph.Node {
		optimizer.Minimize(ops.Mean(nn.SquaredError(model.Forward(in[0]), in[1])))
		return nil
	}, graph.Float64, graph.Training)
	for range 200 {
		if _, err := step.Run(x, y); err != nil {
			log.Fatal(err)
		}
	}

	fmt.Printf("%.2f %.2f\n", model.Params()[0].Tensor().Floats(), model.Params()[1].Tensor().Floats())
	// Output: [2.00] [1.00]
}

// Five-fold cross-validation of a logistic regression.
func ExampleSplitter_Folds() {
	const rows = 100
	inputs, labels := make([]float64, rows), make([]int32, rows)
	for i := range rows {
		labels[i] = int32(i % 2)
		inputs[i] = 3*float64(labels[i]) + math.Sin(float64(i))
	}
	examples, _ := nn.NewExamples(graph.NewTensor(inputs, rows, 1), graph.NewTensor(labels, rows))
	ctx, accuracy := context.Background(), 0.0

	folds, err := nn.Splitter{Rows: examples.Len(), Labels: labels}.Folds(5)
	if err != nil {
		log.Fatal(err)
	}
	for _, fold := range folds {
		model, _ := nn.NewLogisticRegression(1, 2, graph.Float64)
		if _, err := nn.Train(ctx, model, nn.Subset(examples, fold.Train), nn.Config{L2: 0.01}); err != nil {
			log.Fatal(err)
		}
		predictor, _ := nn.NewPredictor(model, nil)
		metrics, err := predictor.Evaluate(nn.Subset(examples, fold.Test))
		if err != nil {
			log.Fatal(err)
		}
		accuracy += metrics.Accuracy / 5
	}
	fmt.Printf("%.2f\n", accuracy)
	// Output: 1.00
}

// An HTTP handler that serves a saved model. One predictor serves every request.
func ExamplePredictor_PredictRecord() {
	predictor, err := nn.Load("testdata/model-v1.safetensors")
	if err != nil {
		log.Fatal(err)
	}
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var record map[string]any
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&record); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		answer, err := predictor.PredictRecord(record)
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer.Class)
	})

	for _, body := range []string{`{"area": 160, "town": "a"}`, `{"area": null, "town": "b"}`, `{"area": 160}`} {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)))
		fmt.Print(response.Code, " ", response.Body)
	}
	// Output:
	// 200 "dear"
	// 200 "cheap"
	// 422 the record has no field "town"; give it as null if its value is unknown
}
