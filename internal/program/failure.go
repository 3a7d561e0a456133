package program

import "fmt"

// StepError is a failure that depends on the values, such as an index out of range.
type StepError struct {
	Op  string
	Err error
}

func (e *StepError) Error() string { return fmt.Sprintf("%s: %v", e.Op, e.Err) }

// Panic carries the panic of a [Function] back to the goroutine that started the run.
type Panic struct{ Value any }

func (p *Panic) Error() string { return fmt.Sprint(p.Value) }

func (t *thread) fail(op, format string, args ...any) {
	if t.err == nil {
		t.err = &StepError{op, fmt.Errorf(format, args...)}
	}
}

func (t *thread) catch() {
	if cause := recover(); cause != nil && t.err == nil {
		t.err = &Panic{cause}
	}
}
