package program

import "github.com/adjoint/adjoint/internal/kernel"

// Description is a compiled program as plain data, for drawings.
type Description struct {
	Values []Value
	// Loops are in the order that they run.
	Loops []LoopDescription
	// Outputs are positions in Values, or -1 for an output that has no elements.
	Outputs []int32
}

// LoopDescription is steps that each slab of rows goes through in turn.
type LoopDescription struct {
	Rows int
	// Steps lists the values that each step computes. Several in one step are fused.
	Steps [][]int32
}

// Role says where a value comes from.
type Role uint8

// The roles.
const (
	Computed  Role = iota
	Number         // a constant scalar
	Table          // a constant array
	Argument       // an input of the program
	Parameter      // a variable
)

// Value is one instruction.
type Value struct {
	Role  Role
	Op    string
	Shape []int
	Args  []Use
	// Number is the value of a constant scalar, and Input the position of an input.
	Number float64
	Input  int
	// Variable names what a parameter reads, or what a computed value overwrites.
	Variable string
}

// Use is how an instruction reads a value.
type Use struct {
	Value int32
	// Part says that it reads only some of the elements.
	Part, Transposed bool
}

// Describe uses up the list, and says what Compile would make of it.
func (e *Evaluator) Describe(s Signature) (Description, error) {
	p, err := e.plan(s)
	if err != nil {
		return Description{}, err
	}
	d := Description{Values: make([]Value, len(p.instrs))}
	for at := range p.instrs {
		d.Values[at] = p.describe(&p.instrs[at])
	}
	eachRun(p.order, func(at id) int32 { return p.slots[at].phase }, func(phase []id) {
		eachRun(phase, func(at id) int32 { return p.slots[at].loop }, func(order []id) {
			loop := LoopDescription{Rows: p.slots[order[0]].rows}
			eachRun(order, func(at id) int32 { return p.slots[at].group }, func(step []id) { loop.Steps = append(loop.Steps, step) })
			d.Loops = append(d.Loops, loop)
		})
	})
	for _, x := range p.Outputs {
		if d.Outputs = append(d.Outputs, x.base); x.Size() == 0 {
			d.Outputs[len(d.Outputs)-1] = -1
		}
	}
	return d, nil
}

func (p *plan) describe(in *instr) Value {
	v := Value{Op: in.kind.String(), Shape: Ref{Dims: in.shape}.AppendShape(nil)}
	switch {
	case in.kind == constant:
		v.Role, v.Number = Number, in.value
	case in.kind == data:
		v.Role = Table
	case in.kind == input:
		v.Role, v.Input = Argument, in.n
	case in.kind == variable:
		v.Role = Parameter
	case in.function != nil:
		v.Op = in.function.Name()
	case in.kind == elementwise:
		v.Op = in.op.String()
	case in.kind == reduce:
		v.Op = map[kernel.Op]string{kernel.Add: "sum", kernel.Mul: "prod", kernel.Max: "max", kernel.Min: "min", kernel.Square: "sum_of_squares"}[in.op]
		v.Shape = Ref{Dims: p.squeeze(in.shape)}.AppendShape(nil)
	}
	if in.variable != nil {
		v.Variable = in.variable.Name
	}
	for _, x := range in.args {
		read := 1
		for _, d := range x.Dims {
			if d.Stride != 0 {
				read *= d.Size
			}
		}
		use := Use{Value: x.base, Part: read < p.instrs[x.base].size}
		if last := len(x.Dims) - 1; last > 0 && x.Dims[last].Size > 1 && x.Dims[last-1].Size > 1 {
			use.Transposed = x.Dims[last-1].Stride == 1 && x.Dims[last].Stride > 1
		}
		v.Args = append(v.Args, use)
	}
	return v
}
