package program

import "github.com/adjoint/adjoint/internal/kernel"

// reserve makes room for a program's slabs and partial results.
func (f *frame[T]) reserve(local, partials, sums int) {
	if local > f.localSize {
		f.localSize = local
		for _, w := range f.workers {
			w.local = kernel.Aligned[T](local)
		}
	}
	if partials > len(f.partials) {
		f.partials = kernel.Aligned[T](partials)
	}
	if sums > len(f.sums) {
		f.sums = kernel.Aligned[float64](sums)
	}
}

func (f *frame[T]) runAll(phases []phase[T]) error {
	for i := range phases {
		if err := f.run(&phases[i]); err != nil {
			return err
		}
	}
	return nil
}
