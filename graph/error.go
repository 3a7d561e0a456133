package graph

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strings"

	"github.com/adjoint/adjoint/internal/program"
)

// ErrLiveValue is the cause of the [*Error] raised when a function that is being recorded
// for [Compile] reads a value that depends on an input, a parameter or a random draw.
var ErrLiveValue = errors.New("the value changes from run to run, so it cannot be read while recording for Compile; choose with ops.Where instead")

// Error is a mistake in code that builds a graph. Ops panic with it, as a bad slice index
// does, and [Try] and everything that runs a user's function return it.
type Error struct {
	Op   string // the op or function that was misused
	Err  error  // what was wrong, with the shapes
	File string // the first caller outside this module
	Line int
}

func (e *Error) Error() string {
	if e.File == "" {
		return fmt.Sprintf("%s: %v", e.Op, e.Err)
	}
	return fmt.Sprintf("%s:%d: %s: %v", path.Base(e.File), e.Line, e.Op, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// Try runs f and returns the [*Error] that it panics with, if any. Other panics pass through.
func Try(f func()) (err error) {
	defer catch(&err)
	f()
	return nil
}

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *Error:
		*err = cause
	default:
		panic(cause)
	}
}

func fail(op, format string, args ...any) { panic(Errorf(op, format, args...)) }

// check raises a failure of the executor in the caller's goroutine.
func check(op string, err error) {
	if err == nil {
		return
	}
	if step, ok := errors.AsType[*program.StepError](err); ok {
		op, err = step.Op, step.Err
	}
	if p, ok := errors.AsType[*program.Panic](err); ok {
		panic(p.Value)
	}
	fail(op, "%w", err)
}

// Errorf returns an error that names an op and the caller's line, for an op to panic with.
func Errorf(op, format string, args ...any) *Error {
	e := &Error{Op: op, Err: fmt.Errorf(format, args...)}
	module := strings.TrimSuffix(reflect.TypeFor[Error]().PkgPath(), "graph")
	var callers [64]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		ours := strings.HasPrefix(frame.Function, module) && !strings.HasSuffix(frame.File, "_test.go")
		if !ours && !strings.HasPrefix(frame.Function, "runtime.") {
			e.File, e.Line = frame.File, frame.Line
			break
		}
	}
	return e
}
