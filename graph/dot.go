package graph

import (
	"io"
	"slices"

	"github.com/adjoint/adjoint/internal/dot"
)

// WriteDOT draws all that root depends on, in Graphviz's DOT language. Each node shows its name or
// op, its shape and its value. If root is one number, each also shows root's gradient with respect
// to it, and each edge between scalars shows the chain rule. Scopes are clusters, and the first
// NaN or infinity stands out.
//
// It works out the gradients itself and leaves the graph as it was. The same graph gives the same
// bytes. A graph that is too large to read is folded by scope or cut, and the picture says so.
// To draw what [Compile] makes of a function, see [Program.WriteDOT].
func WriteDOT(w io.Writer, root Node, options ...DrawOption) (err error) {
	defer catch(&err)
	d := &drawing{root: root.at, limit: dot.DefaultLimit}
	for _, option := range options {
		option(d)
	}
	g := graphOf(drawOp, root, d.wrt...)
	switch {
	case g.recording != nil:
		fail(drawOp, "a function that is being recorded for Compile has no values yet; run it on a graph from New, or use Program.WriteDOT")
	case d.limit < 2:
		fail(drawOp, "a picture needs room for at least 2 boxes, not %d", d.limit)
	case d.withBackward && d.valuesOnly:
		fail(drawOp, "the backward pass cannot be drawn with values only")
	case d.withBackward && !hasGradients(root):
		fail(drawOp, "only a single number has a backward pass, and the output has shape %v; reduce it with a sum or a mean", root.Shape())
	}
	defer g.rewind(g.mark())
	d.Graph = g
	return d.draw().Write(w)
}

const drawOp = "WriteDOT"

func hasGradients(root Node) bool { return root.Size() == 1 && !root.IsInteger() }

// DrawOption is a setting of [WriteDOT].
type DrawOption func(*drawing)

// DrawBackward adds the ops of the backward pass, which run beside the forward ones the other way.
func DrawBackward() DrawOption { return func(d *drawing) { d.withBackward = true } }

// DrawValuesOnly leaves out the gradients, and does not compute them.
func DrawValuesOnly() DrawOption { return func(d *drawing) { d.valuesOnly = true } }

// DrawWrt shows gradients only for these nodes and those that depend on them, and takes the rest
// as data. The default is every parameter and every input that has a name.
func DrawWrt(nodes ...Node) DrawOption { return func(d *drawing) { d.wrt = append(d.wrt, nodes...) } }

// DrawAtMost sets the number of boxes above which a graph is folded or cut. The default is 400;
// Graphviz may take minutes over thousands.
func DrawAtMost(boxes int) DrawOption { return func(d *drawing) { d.limit = boxes } }

// drawing is one picture of a tape, in the making.
type drawing struct {
	*Graph
	root                     index
	wrt                      []Node
	withBackward, valuesOnly bool
	limit                    int

	forwardEnd index   // the length of the tape before the drawing took its gradients
	facts      []fact  // for each node of the tape
	shown      []index // the node behind each of the picture's
	operands   []operand
	picture    dot.Graph
}

// fact is what a drawing knows of a node.
type fact struct {
	name       string
	gradient   index // none if it has none to show
	uses       int32
	box        int32 // its position in shown, or that of the node that stands for it
	reached    bool
	hidden     bool // its argument stands for it
	isStep     bool // it has the name of a hidden identity
	isGradient bool // of a node of the forward pass
	// counts says that a cotangent reaches the node, and was not left out by a where or the like.
	counts bool
}

// operand is an edge: argument i of the node at an index.
type operand struct {
	of, arg index
	i       int32
}

func (d *drawing) draw() *dot.Graph {
	d.forwardEnd = index(len(d.records))
	d.picture = dot.Graph{Box: d.box, Arrow: d.arrow, Limit: d.limit, Columns: 11}
	d.reach(d.root)
	for _, l := range d.names {
		d.facts[l.at].name = l.text
	}
	outputs := []index{d.root}
	if !d.valuesOnly && hasGradients(d.node(d.root)) {
		d.differentiate()
	} else if !d.valuesOnly {
		d.note("The output is not a single number, so no gradients are shown.")
	}
	d.hideClutter(none)
	if d.withBackward {
		for _, x := range d.wrt {
			if gradient := d.facts[x.at].gradient; gradient != none {
				outputs = append(outputs, gradient)
			}
		}
		d.reach(outputs[1:]...)
		d.note("A dashed edge is a value that the backward pass reads from the forward one.")
		d.nameGradients()
		d.hideClutter(d.forwardEnd)
	}
	d.evaluateReached()
	d.outline()
	for _, at := range outputs {
		d.picture.Outputs = append(d.picture.Outputs, d.facts[at].box)
	}
	if !d.withBackward && slices.ContainsFunc(d.operands, d.showsChainRule) {
		d.picture.Columns = 8 // the edges are longer
		d.note("On each edge: the local derivative, then the gradient that flows back (incoming × local).")
	}
	d.findFault()
	return &d.picture
}

func (d *drawing) note(text string) { d.picture.Notes = append(d.picture.Notes, text) }
