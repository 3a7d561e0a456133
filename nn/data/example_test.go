package data_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/data"
)

func ExampleReadTable() {
	file := strings.NewReader("Readings\n\nhour;Level (m)\n1;0,5\n2;n/a\n3;1.204,5\n")
	table, err := data.ReadTable(context.Background(), "-", data.TableOptions{Stdin: file})
	if err != nil {
		log.Fatal(err)
	}
	column, err := table.Find("level (m)")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(table.Numbers(column))
	// Output: [0.5 NaN 1204.5] <nil>
}

// A data set feeds any model, a user's own too.
func ExampleOpen() {
	ctx := context.Background()
	var options data.Options
	options.Stdin = strings.NewReader("size,coat,label\n4.1,short,cat\n30.5,long,dog\n3.2,long,cat\n22.0,short,dog\n5.5,short,cat\n18.4,short,dog\n")
	pets, err := data.Open(ctx, "-", options)
	if err != nil {
		log.Fatal(err)
	}
	split, err := pets.Splitter(nil, 1).Holdout(0.3)
	if err != nil {
		log.Fatal(err)
	}
	encoder := pets.Fit(split.Train, true)
	examples, err := pets.Examples(encoder)
	if err != nil {
		log.Fatal(err)
	}
	model, err := nn.NewLogisticRegression(encoder.Inputs(), len(pets.Classes()), 0)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := nn.Train(ctx, model, nn.Subset(examples, split.Train), nn.Config{L2: 0.01}); err != nil {
		log.Fatal(err)
	}
	predictor, err := nn.NewPredictor(model, encoder)
	if err != nil {
		log.Fatal(err)
	}
	answer, err := predictor.PredictRecord(map[string]any{"size": 28, "coat": nil})
	fmt.Println(answer.Class, err)
	// Output: dog <nil>
}
