package main

import (
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/feature"
	"github.com/adjoint/adjoint/nn/workflow"
)

func trainJSON(r *workflow.Report, saved string) (result object[any]) {
	e := r.Predictor.Encoder()
	result.add("task", r.Predictor.Task().String())
	if e.Target.Name != "" {
		result.add("target", e.Target.Name)
	}
	addClasses(&result, &e.Target)
	result.add("features", append([]string{}, e.FeatureNames()...))
	if saved != "" {
		result.add("model", saved)
	}
	result.add("train", metricsJSON(r.Train))
	if r.Test != nil {
		result.add("test", metricsJSON(r.Test))
	}
	if r.CV != nil {
		result.add("cv", metricsJSON(r.CV))
		var folds []object[any]
		for _, fold := range r.Folds {
			folds = append(folds, metricsJSON(fold.Test))
		}
		result.add("folds", folds)
	}
	result.add("history", historyJSON(r.History))
	result.add("best_epoch", r.History.Best)
	result.add("stop", r.History.Stop.String())
	result.add("l2", number(r.L2))
	if r.Coefficients != nil {
		var coefficients object[number]
		for _, c := range r.Coefficients {
			coefficients.add(c.Name, number(c.Value))
		}
		result.add("coefficients", coefficients)
		result.add("intercept", number(r.Intercept))
	}
	return result
}

func addClasses(result *object[any], target *feature.Target) {
	if target.Classes != nil {
		result.add("classes", target.Classes)
	}
	if len(target.Classes) == 2 {
		result.add("positive", target.Classes[target.Positive])
		result.add("threshold", number(thresholdOf(target)))
	}
}

func metricsJSON(m *nn.Metrics) (result object[any]) {
	result.add("rows", m.Rows)
	for _, s := range scoresOf(m) {
		result.add(s.key, number(s.value))
	}
	if m.Confusion != nil {
		result.add("confusion", m.Confusion)
	}
	return result
}

type epochJSON struct {
	Epoch          int     `json:"epoch"`
	Loss           number  `json:"loss"`
	ValidationLoss *number `json:"validation_loss,omitempty"`
}

func historyJSON(history *nn.History) []epochJSON {
	epochs := make([]epochJSON, len(history.Epochs))
	for i, epoch := range history.Epochs {
		if epochs[i] = (epochJSON{Epoch: epoch.Number, Loss: number(epoch.Loss)}); isValidated(epoch) {
			epochs[i].ValidationLoss = new(number(epoch.ValidationLoss))
		}
	}
	return epochs
}
