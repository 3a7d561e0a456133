package kernel

import "unsafe"

const plainCols = 4

func init() {
	products32[isaGo].setPlain()
	products64[isaGo].setPlain()
}

// setPlain fills the table with tiles in Go. They take any strides, so they serve every family.
func (t *productTable[T]) setPlain() {
	t.transposeStrip, t.stripRows, t.cutPanels = plainTransposeStrip[T], 8, plainCutPanels[T]
	for i := range t.families {
		f := &t.families[i]
		f.setShape(2, plainCols, 1)
		for rows := range f.rows {
			for cols := range f.cols {
				f.tiles[rows][cols][0] = plainTile[T](rows+1, cols+1)
			}
		}
	}
}

func plainTile[T Float](rows, cols int) tile[T] {
	return func(c, a, b *T, args *tileArgs) {
		for down := range args.down {
			for across := range args.across {
				c, a, b := ahead(c, down*rows*args.cRow+across*cols), ahead(a, down*args.aNext), ahead(b, across*args.bNext)
				switch {
				case cols == 4 && rows == 2:
					plain2x4(c, a, b, args)
				case cols == 4:
					plain1x4(c, a, b, args)
				default:
					for i := range rows {
						for j := range cols {
							plain1x1(ahead(c, i*args.cRow+j), ahead(a, i*args.aRow), ahead(b, j*args.bCol), args)
						}
					}
				}
			}
		}
	}
}

// ahead returns the address n elements on. Run has checked the bounds; checks in the
// loops below would push their sums out of the registers.
func ahead[T Float](p *T, n int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(p), n*int(unsafe.Sizeof(*p))))
}

func plain2x4[T Float](c, a, b *T, args *tileArgs) {
	var s00, s01, s02, s03, s10, s11, s12, s13 T
	a1, b1, b2, b3 := ahead(a, args.aRow), ahead(b, args.bCol), ahead(b, 2*args.bCol), ahead(b, 3*args.bCol)
	for left, i, j := args.k, 0, 0; left > 0; left, i, j = left-1, i+args.aCol, j+args.bRow {
		x0, x1 := *ahead(a, i), *ahead(a1, i)
		y := *ahead(b, j)
		s00, s10 = s00+x0*y, s10+x1*y
		y = *ahead(b1, j)
		s01, s11 = s01+x0*y, s11+x1*y
		y = *ahead(b2, j)
		s02, s12 = s02+x0*y, s12+x1*y
		y = *ahead(b3, j)
		s03, s13 = s03+x0*y, s13+x1*y
	}
	writeSums(c, args, s00, s01, s02, s03)
	writeSums(ahead(c, args.cRow), args, s10, s11, s12, s13)
}

func plain1x4[T Float](c, a, b *T, args *tileArgs) {
	var s0, s1, s2, s3 T
	b1, b2, b3 := ahead(b, args.bCol), ahead(b, 2*args.bCol), ahead(b, 3*args.bCol)
	for left, i, j := args.k, 0, 0; left > 0; left, i, j = left-1, i+args.aCol, j+args.bRow {
		x := *ahead(a, i)
		s0, s1, s2, s3 = s0+x**ahead(b, j), s1+x**ahead(b1, j), s2+x**ahead(b2, j), s3+x**ahead(b3, j)
	}
	writeSums(c, args, s0, s1, s2, s3)
}

func plain1x1[T Float](c, a, b *T, args *tileArgs) {
	var sum T
	for l := range args.k {
		sum += *ahead(a, l*args.aCol) * *ahead(b, l*args.bRow)
	}
	writeSums(c, args, sum)
}

func writeSums[T Float](c *T, args *tileArgs, sums ...T) {
	for j, sum := range sums {
		if args.add != 0 {
			sum += *ahead(c, j)
		}
		*ahead(c, j) = sum
	}
}

func plainTransposeStrip[T Float](dst, src *T, dstStride, srcStride, rows, cols int) {
	for j := range cols {
		for i := range rows {
			*ahead(dst, j*dstStride+i) = *ahead(src, i*srcStride+j)
		}
	}
}

func plainCutPanels[T Float](dst, src *T, panelSize, srcStride, rows, panels int) {
	for i := range rows {
		for panel := range panels {
			copy(unsafe.Slice(ahead(dst, panel*panelSize+i*plainCols), plainCols), unsafe.Slice(ahead(src, i*srcStride+panel*plainCols), plainCols))
		}
	}
}
