package data_test

import (
	"fmt"
	"log"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn/data"
)

func ExampleDigits() {
	digits := data.Digits()
	batch := graph.Zeros(graph.Float32, 3, digits.Width())
	digits.Fill(batch, []int{5, 900, 42}) // pixels from 0 to 1
	fmt.Println(digits.Len(), digits.Shape, digits.Classes[int(digits.Targets[900])])
	// Output: 1797 [8 8] 4
}

func ExampleReadNPY() {
	x, err := data.ReadNPY("testdata/arrays/version3.npy")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(x)
	// Output: [1.5 -2]
}
