package graph

import (
	"slices"

	"github.com/adjoint/adjoint/internal/program"
)

// Graph is a tape of operations in the order that they ran, which is also an order in which
// every operation follows its arguments. Make one with [New].
type Graph struct {
	settings
	records    []record
	generation uint32 // counts resets, so that a stale Node is caught
	// origin is the node whose derivative is being recorded, or none.
	origin index

	// Side tables, for what only some records have.
	longArgs []index
	tensors  []program.Ref
	regions  []program.Ref
	names    []label
	scopes   []label
	params   []*Param
	paramAt  map[*Param]index

	// values holds the tensors. A scalar lives in its record and never goes there.
	values *program.Evaluator
	list   *program.List
	// While deferring is above 0, a tensor op waits until its value is needed. That lets the ops
	// within a composite op or a backward pass fuse, and lets unused ones cost nothing.
	deferring int
	draws     int
	// tensorReads counts the tensors whose values have been copied out.
	tensorReads int
	// recording is set while a function is recorded for Compile.
	recording *recording
	sketch    *sketch

	// Scratch, kept so that a steady loop allocates nothing.
	sweeps   []*sweep
	refs     []program.Ref
	floats   []float64
	borrowed []*Tensor
}

// index is a position on the tape.
type index int32

// none is the index of no node. The tape's first record is a blank that holds its place.
const none index = 0

// record is one node on the tape.
type record struct {
	op    Op      // nil for a leaf
	value float64 // of a scalar
	// a and b are the arguments, or none. With more than two, they are longArgs[a:b].
	a, b   index
	tensor int32 // the position in tensors, or scalar
	region int32 // the position in regions of a view's region, or of a scatter's first
	origin index // for a node of a backward pass, the node whose derivative it is part of
	traits traits
}

const scalar = -1

type traits uint8

const (
	isElementwise traits = 1 << iota
	// isArithmetic marks a kernel on scalars that selects nothing, for the sweep's shortest path.
	isArithmetic
	isSubregion
	isInteger
	hasLongArgs
	isParam
)

// label gives a name to the node at an index, or to the scope that starts there.
type label struct {
	at   index
	text string
}

// New returns an empty graph, in float64 unless an option says otherwise.
func New(options ...Option) *Graph { return newGraph(settingsOf(options)) }

func newGraph(s settings) *Graph {
	g := &Graph{settings: s, records: make([]record, 1, 32), values: program.NewEvaluator(s.precision == Float32)}
	g.list = g.values.List()
	return g
}

// Precision returns the type of the graph's values.
func (g *Graph) Precision() Precision { return g.precision }

// Mode returns whether the graph is for training.
func (g *Graph) Mode() Mode { return g.mode }

// Reset empties the graph and keeps its memory, so a loop that resets allocates nothing once it has
// met all of its shapes. Nodes from before are no longer valid. The random stream goes on.
func (g *Graph) Reset() {
	g.requireMade()
	if g.recording != nil || g.deferring > 0 {
		fail("Reset", "the graph is in use: it cannot be reset from within Compile, Grad or an op")
	}
	g.rewind(mark{records: 1})
	g.generation++
}

// mark is a position of the tape and its side tables.
type mark struct {
	records, longArgs, tensors, regions, names, scopes, params int
	values                                                     program.Mark
}

func (g *Graph) mark() mark {
	return mark{len(g.records), len(g.longArgs), len(g.tensors), len(g.regions), len(g.names), len(g.scopes), len(g.params), g.values.Mark()}
}

func (g *Graph) rewind(m mark) {
	g.rewindTape(m)
	g.values.Rewind(m.values)
}

func (g *Graph) rewindTape(m mark) {
	for _, p := range g.params[m.params:] {
		delete(g.paramAt, p)
	}
	g.records, g.longArgs, g.tensors, g.regions = g.records[:m.records], g.longArgs[:m.longArgs], g.tensors[:m.tensors], g.regions[:m.regions]
	g.names, g.scopes, g.params = g.names[:m.names], g.scopes[:m.scopes], g.params[:m.params]
}

// push appends a record that holds a scalar.
func (g *Graph) push(op Op, value float64, a, b index, t traits) Node {
	if len(g.records) == cap(g.records) {
		g.grow()
	}
	return g.pushInRoom(op, value, a, b, t)
}

// pushInRoom is small enough to inline, which the path for scalars needs.
func (g *Graph) pushInRoom(op Op, value float64, a, b index, t traits) Node {
	at := len(g.records)
	g.records = g.records[:at+1]
	r := &g.records[at]
	r.op, r.value, r.a, r.b, r.tensor, r.origin, r.traits = op, value, a, b, scalar, g.origin, t
	return Node{g, index(at), g.generation}
}

func (g *Graph) requireMade() {
	if g.list == nil {
		fail("graph", "the zero Graph cannot be used; make one with graph.New")
	}
}

func (g *Graph) grow() {
	g.requireMade()
	if len(g.records) > maxElements/2 {
		fail("graph", "a graph holds at most %d nodes; call Reset between steps", maxElements/2)
	}
	g.records = slices.Grow(g.records, len(g.records))
}

// hold makes a tensor the value of the node at an index.
func (g *Graph) hold(at index, x program.Ref) {
	r := &g.records[at]
	r.tensor, g.tensors = int32(len(g.tensors)), append(g.tensors, x)
	if g.list.IsInteger(x) {
		r.traits |= isInteger
	}
}

func (g *Graph) node(at index) Node { return Node{g, at, g.generation} }

// argsOf returns the arguments of a record. pair is room for up to two.
func (g *Graph) argsOf(r *record, pair *[2]index) []index {
	pair[0], pair[1] = r.a, r.b
	switch {
	case r.traits&hasLongArgs != 0:
		return g.longArgs[r.a:r.b]
	case r.b != none:
		return pair[:]
	case r.a != none:
		return pair[:1]
	default:
		return nil
	}
}

func (g *Graph) round(value float64) float64 {
	if g.precision == Float32 {
		return float64(float32(value))
	}
	return value
}
