package main

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/nn/lsq"
	"github.com/adjoint/adjoint/ops/expr"
)

// plotFit draws the left side of the equation and the fitted right side, with the residuals
// below. The x axis is the right side's column, or its fitted values if it has several.
func plotFit(path string, e *equation, result *lsq.Result) error {
	observed, _, err := e.evaluate(e.left, result, e.columns)
	if err != nil {
		return err
	}
	if len(observed) != e.rows() || len(result.Residuals) != e.rows() {
		return fmt.Errorf("--plot: the left side of the equation must have one value for each of the %d rows", e.rows())
	}
	fitted := floats.SubTo(make([]float64, len(observed)), observed, result.Residuals)
	xLabel, x := "fitted value", fitted
	inputs := slices.DeleteFunc(slices.Clone(e.right.Variables()), e.isParameter)
	if len(inputs) == 1 {
		xLabel, x = inputs[0], e.columns[inputs[0]]
	}
	curveX, curveY := sortedSample(x, fitted)
	if len(inputs) == 1 {
		grid := floats.Span(make([]float64, curvePoints), floats.Min(x), floats.Max(x))
		if smooth, elementwise, err := e.evaluate(e.right, result, map[string][]float64{xLabel: grid}); err == nil && elementwise && len(smooth) == len(grid) {
			curveX, curveY = grid, smooth
		}
	}

	yLabel := "left side"
	if left := e.left.Variables(); len(left) == 1 && slices.Equal(observed, e.columns[left[0]]) {
		yLabel = left[0]
	}
	above := newPanel(strings.Join(strings.Fields(strings.ReplaceAll(strings.TrimSpace(e.text), "\n", "; ")), " "), "", yLabel)
	below := newPanel("", xLabel, "residual")
	legend := newLegend()
	legend.Add("data", addPoints(above, x, observed))
	lo, hi := min(above.Y.Min, floats.Min(fitted)), max(above.Y.Max, floats.Max(fitted))
	legend.Add("fit", addLine(above, curveX, curveY, palette[1]))
	// A pole between two points must not flatten them.
	above.Y.Min, above.Y.Max = max(above.Y.Min, lo-(hi-lo)/2), min(above.Y.Max, hi+(hi-lo)/2)
	for j, parameter := range e.parameters[:min(len(e.parameters), 24)] {
		value, spread := result.Parameters[j], result.StandardErrors[j]
		legend.Add(fmt.Sprintf("%s = %.*g ± %.2g", caption(parameter.Name, 12), digitsFor(value, spread, 3), value, spread))
	}
	if !result.Converged {
		legend.Add("not converged")
	}
	addPoints(below, x, result.Residuals)
	addLine(below, []float64{below.X.Min, below.X.Max}, []float64{0, 0}, palette[1])
	reach := max(-below.Y.Min, below.Y.Max)
	below.Y.Min, below.Y.Max = -reach, reach
	return savePlot(path, 500, legend, func(page draw.Canvas) { drawStacked(page, above, below) })
}

// evaluate returns one side of the equation at the fitted parameters, and whether each of its
// values depends on one row alone.
func (e *equation) evaluate(side *expr.Formula, result *lsq.Result, columns map[string][]float64) ([]float64, bool, error) {
	g, values := graph.New(), map[string]graph.Node{}
	var inputs []graph.Node
	for name, column := range columns {
		values[name] = g.Tensor(name, graph.NewTensor(column, len(column)))
		inputs = append(inputs, values[name])
	}
	for j, parameter := range e.parameters {
		values[parameter.Name] = g.Scalar(parameter.Name, result.Parameters[j])
	}
	y, err := side.Apply(g, values)
	if err != nil {
		return nil, false, err
	}
	return y.Tensor().Floats(), graph.IsElementwise(y, inputs...), nil
}

const curvePoints = 800

// sortedSample returns about curvePoints of the points at most, in the order of x.
func sortedSample(x, y []float64) (xs, ys []float64) {
	rows := []int{floats.MinIdx(x), floats.MaxIdx(x)}
	for row := 0; row < len(x); row += 1 + len(x)/curvePoints {
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(x[a], x[b]) })
	for _, row := range rows {
		xs, ys = append(xs, x[row]), append(ys, y[row])
	}
	return xs, ys
}

// addPoints draws dots. Of very many it keeps one in each cell of a grid, so that the file stays
// small and every outlier stays in it.
func addPoints(p *plot.Plot, x, y []float64) plot.Thumbnailer {
	const many, across, down = 5000, 200, 120
	left, width := floats.Min(x), floats.Max(x)-floats.Min(x)
	bottom, height := floats.Min(y), floats.Max(y)-floats.Min(y)
	cell := func(offset, extent float64, cells int) int {
		if share := offset / extent; share > 0 && share <= 1 {
			return int(share * float64(cells))
		}
		return 0
	}
	var taken [across + 1][down + 1]bool
	dots := &plotter.Scatter{GlyphStyle: draw.GlyphStyle{Color: translucent(palette[0]), Radius: 2.4, Shape: draw.CircleGlyph{}}}
	if len(x) > many/10 {
		dots.Radius = 1.6
	}
	for i := range x {
		spot := &taken[cell(x[i]-left, width, across)][cell(y[i]-bottom, height, down)]
		if drawable(x[i]) && drawable(y[i]) && (len(x) <= many || !*spot) {
			dots.XYs, *spot = append(dots.XYs, plotter.XY{X: x[i], Y: y[i]}), true
		}
	}
	p.Add(dots)
	return dots
}

func translucent(ink color.NRGBA) color.NRGBA {
	ink.A = 0xb0
	return ink
}

// drawStacked puts one panel over a lower one, with their x axes in line.
func drawStacked(page draw.Canvas, above, below *plot.Plot) {
	const belowHeight vg.Length = 170
	panels := []*plot.Plot{above, below}
	areas := []draw.Canvas{draw.Crop(page, 0, 0, belowHeight+plotMargin, 0), draw.Crop(page, 0, 0, 0, belowHeight-page.Size().Y)}
	left, right := page.Min.X, page.Max.X
	for i, p := range panels {
		inner := p.DataCanvas(areas[i])
		left, right = max(left, inner.Min.X), min(right, inner.Max.X)
	}
	for i, p := range panels {
		inner := p.DataCanvas(areas[i])
		p.Draw(draw.Crop(areas[i], left-inner.Min.X, right-inner.Max.X, 0, 0))
	}
}
