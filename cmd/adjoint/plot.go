package main

import (
	"bytes"
	"image/color"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/adjoint/adjoint/internal/atomicfile"
)

const (
	plotWidth  vg.Length = 660
	plotMargin vg.Length = 14
)

// palette is Okabe and Ito's, which colour-blind readers can tell apart.
var palette = []color.NRGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff},
	{0xcc, 0x79, 0xa7, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff},
}

// checkPlotPath finds what would stop a plot from being saved, before the work is done.
func checkPlotPath(path string) error {
	if extension := strings.ToLower(filepath.Ext(path)); extension != ".svg" && extension != ".png" {
		return usageErrorf("--plot %s: the name must end in .svg or .png", path)
	}
	return atomicfile.Check(path)
}

// savePlot writes the legend and, beside it, what paint draws, as PNG or SVG by the path's extension.
func savePlot(path string, height vg.Length, legend plot.Legend, paint func(draw.Canvas)) error {
	var canvas vg.CanvasWriterTo = vgsvg.New(plotWidth, height)
	if strings.EqualFold(filepath.Ext(path), ".png") {
		canvas = pngCanvas{vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(plotWidth, height), vgimg.UseDPI(144))}}
	}
	page := draw.New(canvas)
	page.SetColor(color.White)
	page.Fill(page.Path())
	page = draw.Crop(page, plotMargin, -plotMargin, plotMargin, -plotMargin)
	legendWidth := legend.Rectangle(page).Size().X
	legend.Draw(draw.Crop(page, page.Size().X-legendWidth, 0, 0, 0))
	paint(draw.Crop(page, 0, -legendWidth-plotMargin, 0, 0))

	var picture bytes.Buffer
	if _, err := canvas.WriteTo(&picture); err != nil {
		return err
	}
	// Few machines have this font, and Arial has the same widths.
	const family = `style="font-family:Liberation Sans`
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := strings.NewReplacer(family, family+",Arial,sans-serif").WriteString(w, picture.String())
		return err
	})
}

// pngCanvas draws a box for each character that the font lacks, which would otherwise vanish.
type pngCanvas struct{ vgimg.PngCanvas }

func (c pngCanvas) FillString(face font.Face, at vg.Point, text string) {
	c.PngCanvas.FillString(face, at, strings.Map(func(r rune) rune {
		if glyph, _ := face.Face.GlyphIndex(nil, r); glyph == 0 {
			return '□'
		}
		return r
	}, text))
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func newLegend() plot.Legend {
	legend := plot.NewLegend()
	legend.TextStyle.Font, legend.Top, legend.Left = sans(10), true, true
	legend.Padding, legend.YOffs, legend.ThumbnailWidth = 5, -28, 14
	return legend
}

// newPanel returns empty axes with a grid.
func newPanel(title, xLabel, yLabel string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.Title.TextStyle.Font, p.Title.Padding = caption(title, 84), sans(13), 10
	p.X.Label.Text, p.Y.Label.Text = caption(xLabel, 84), caption(yLabel, 40)
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = sans(11), sans(10)
		axis.Label.Padding, axis.Tick.Length = 6, 4
		axis.Color, axis.Tick.Color = color.Gray{Y: 0x70}, color.Gray{Y: 0x70}
		axis.Tick.Marker = roundTicks{}
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{Y: 0xe4}, color.Gray{Y: 0xe4}
	grid.Vertical.Width, grid.Horizontal.Width = 0.6, 0.6
	p.Add(grid)
	return p
}

// caption makes users' text fit on one line of at most limit characters.
func caption(text string, limit int) string {
	runes := []rune(printable(strings.NewReplacer("\ufffe", "\ufffd", "\uffff", "\ufffd").Replace(text))) // XML forbids these two
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}

// roundTicks marks the multiples of 1, 2 or 5 times a power of ten, at least leastStep apart.
type roundTicks struct{ leastStep float64 }

func (r roundTicks) Ticks(lo, hi float64) []plot.Tick {
	const most = 8
	rough := max((hi-lo)/most, r.leastStep)
	exponent := int(math.Floor(math.Log10(rough)))
	step := math.Pow10(exponent)
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor >= rough {
			step *= factor
			exponent += int(factor / 10)
			break
		}
	}
	format, digits := byte('f'), max(0, -exponent)
	if largest := max(-lo, hi); largest >= 1e7 || largest < 1e-3 {
		format, digits = 'g', int(math.Floor(math.Log10(largest)))-exponent+1
	}
	var ticks []plot.Tick
	for i := range most + 1 {
		if value := (math.Ceil(lo/step) + float64(i)) * step; value <= hi {
			ticks = append(ticks, plot.Tick{Value: value, Label: strconv.FormatFloat(value+0, format, digits, 64)})
		}
	}
	return ticks
}

// drawable reports whether an axis can hold v, and its distance from any other such value.
func drawable(v float64) bool { return math.Abs(v) < math.MaxFloat64/4 }

// addLine joins the points in order, with a gap wherever one is not finite. It returns a
// sample for the legend.
func addLine(p *plot.Plot, xs, ys []float64, ink color.Color) plot.Thumbnailer {
	style := draw.LineStyle{Color: ink, Width: 1.6}
	var run plotter.XYs
	for i := 0; i <= len(xs); i++ {
		if i < len(xs) && drawable(xs[i]) && drawable(ys[i]) {
			run = append(run, plotter.XY{X: xs[i], Y: ys[i]})
			continue
		}
		if len(run) == 1 {
			p.Add(&plotter.Scatter{XYs: run, GlyphStyle: draw.GlyphStyle{Color: ink, Radius: 2.5, Shape: draw.CircleGlyph{}}})
		} else if len(run) > 1 {
			p.Add(&plotter.Line{XYs: run, LineStyle: style})
		}
		run = nil
	}
	return &plotter.Line{LineStyle: style}
}

// A curve is one loss, epoch by epoch.
type curve struct {
	name           string
	epochs, values []float64
}

// plotLearning saves learning curves.
func plotLearning(path, title string, loss []curve) error {
	p, legend := newPanel(title, "epoch", "loss"), newLegend()
	p.X.Tick.Marker = roundTicks{leastStep: 1}
	for i, c := range loss {
		legend.Add(caption(c.name, 24), addLine(p, c.epochs, c.values, palette[i%len(palette)]))
	}
	p.Y.Min = min(p.Y.Min, 0)
	p.Y.Max *= 1.05
	return savePlot(path, 380, legend, p.Draw)
}
