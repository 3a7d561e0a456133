// Package dot draws a graph in Graphviz's DOT language. It decides what is shown of a graph that
// is too large and how each part looks, and knows no calculus.
package dot

// Graph is what there is to draw. Its labels are asked for only where they are shown, so a
// node that is folded away costs a few bytes.
type Graph struct {
	// Nodes are in an order in which each follows those that it uses.
	Nodes []Node
	// Edges are in the order of the nodes that they lead to.
	Edges []Edge
	// Scopes nest, each after its parent. The first is the whole graph.
	Scopes []Scope
	// Outputs are the nodes around which a graph that is cut keeps most.
	Outputs []int32

	Box   func(node int32) Box
	Arrow func(edge int) Arrow

	// Limit is the greatest number of boxes.
	Limit int
	// Columns is how many boxes fit across a slide. A picture that is no longer runs from left
	// to right, and any other down the page.
	Columns int
	// Notes are lines of text under the picture.
	Notes []string
	// Fault is where to look first, if anywhere.
	Fault *Fault
}

// DefaultLimit is as many boxes as Graphviz lays out in a few seconds, however they are joined.
const DefaultLimit = 400

// Node is a node's place in the graph.
type Node struct {
	Scope int32
	// Returning nodes are laid out against the flow, so that a backward pass retraces the forward one.
	Returning bool
}

// Edge says that To uses From.
type Edge struct{ From, To int32 }

// Scope is a group of nodes, drawn as a cluster or folded into one box.
type Scope struct {
	Name   string
	Parent int32
}

// Fault is a node that must stand out, with a few words for its box and a sentence for the caption.
type Fault struct {
	Node         int32
	Tag, Account string
}

// Kind is the look of a box.
type Kind uint8

// The kinds, in the order of the legend.
const (
	Input Kind = iota
	Parameter
	Constant
	Op
	BackwardOp
	Fused
	Output
	Update
	folded
	omitted
	kindCount
)

// Box is what a node shows.
type Box struct {
	Kind  Kind
	Title string
	// Detail is small print under the title, such as the op and the shape.
	Detail string
	Rows   []Row
}

// Row is a line of a box.
type Row struct {
	Label, Text string
	IsGradient  bool
	// Size is the norm of the numbers in the row. It sets the shade of a gradient, and of any
	// row that is not finite.
	Size float64
}

// Arrow is what an edge shows.
type Arrow struct {
	// Text is about the way forward, and Gradient about the way back.
	Text, Gradient string
	// Blocked says that no gradient passes.
	Blocked bool
}
