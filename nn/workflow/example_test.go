package workflow_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/adjoint/adjoint/nn/data"
	"github.com/adjoint/adjoint/nn/workflow"
)

func ExampleTrain() {
	ctx := context.Background()
	flats, err := data.Open(ctx, "testdata/flats.csv", data.Options{Target: "let"})
	if err != nil {
		log.Fatal(err)
	}
	report, err := workflow.Train(ctx, flats, workflow.Options{Model: workflow.Logistic, Folds: 5, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(flats.Notices, report.Notices)
	fmt.Printf("accuracy %.2f, baseline %.2f\n", report.CV.Accuracy, report.CV.Baseline)

	answer, err := report.Predictor.PredictRecord(map[string]any{"district": "hills", "area": 80, "rent": 700})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Class)
	// Output:
	// [left out "id" (identifier); --features chooses the columns] []
	// accuracy 0.86, baseline 0.53
	// yes
}

func ExamplePredict() {
	ctx := context.Background()
	flats, err := data.Open(ctx, "testdata/flats.csv", data.Options{Target: "district", Features: []string{"area", "rent"}})
	if err != nil {
		log.Fatal(err)
	}
	report, err := workflow.Train(ctx, flats, workflow.Options{Model: workflow.Logistic})
	if err != nil {
		log.Fatal(err)
	}
	var csv strings.Builder
	options := data.StreamOptions{Keep: []string{"street"}}
	options.Stdin = strings.NewReader("Rent;Street;Area\n1300;Mill Lane;62,5\n")
	if err := workflow.Predict(ctx, &csv, report.Predictor, "-", options); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.65s\n", csv.String())
	// Output:
	// street,prediction,p_centre,p_harbour,p_hills
	// Mill Lane,centre,0.9
}
