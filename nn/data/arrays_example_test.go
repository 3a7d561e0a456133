package data_test

import (
	"fmt"
	"log"

	"github.com/adjoint/adjoint/nn/data"
)

func ExampleDigits() {
	digits, err := data.Digits(data.Options{})
	if err != nil {
		log.Fatal(err)
	}
	examples, err := digits.Examples(digits.Schema()) // for nn.Train: pixels from 0 to 1
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(examples.Len(), digits.Schema().Shape, digits.Classes())
	// Output: 1797 [8 8] [0 1 2 3 4 5 6 7 8 9]
}

func ExampleReadNPY() {
	x, err := data.ReadNPY("testdata/arrays/version3.npy")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(x)
	// Output: [1.5 -2]
}
