package graph

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strings"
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

func fail(op, format string, args ...any) { panic(newError(op, fmt.Errorf(format, args...))) }

func check(op string, err error) {
	if err != nil {
		panic(newError(op, err))
	}
}

func newError(op string, err error) *Error {
	e := &Error{Op: op, Err: err}
	module := path.Dir(reflect.TypeFor[Error]().PkgPath()) + "/"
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
