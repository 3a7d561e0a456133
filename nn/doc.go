// Package nn trains, scores, stores and serves models that are built from package ops.
//
// A [Model] is a function of nodes with named parameters: [NewMLP],
// [NewLogisticRegression] and [NewLinearRegression] make the built-in ones, and any type
// with the same two methods is treated alike. [Train] fits a model to [Examples], a
// [Predictor] answers from it, and [Save] and [Load] keep it in one safetensors file. For a
// training loop of your own, use an [Optimizer].
//
// Layers and losses build graphs, so a mistake in calling them panics with a
// [*graph.Error], as it does in package ops. Everything that takes data or runs a model
// returns an error.
package nn
