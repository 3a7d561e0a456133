package kernel

import "unsafe"

const plainCols = 2

func init() {
	products[0][isaGo] = productTable{transposeStrip: plainTransposeStrip[float32], stripRows: 8, cutPanels: plainCutPanels[float32]}
	products[1][isaGo] = productTable{transposeStrip: plainTransposeStrip[float64], stripRows: 8, cutPanels: plainCutPanels[float64]}
}

// setPlainTiles enters the tiles in Go. They take any strides, so they serve every family.
func setPlainTiles(families *[familyCount]tileFamily, compute tileFunc, p Precision) {
	for i := range families {
		f := &families[i]
		if kind := family(i); kind != broadcast && kind != dot {
			f.set(compute, p, 1, 4, 1)
		} else {
			f.set(compute, p, 3, plainCols, 1)
		}
	}
}

func plainTiles[T Float](atC, atA, atB unsafe.Pointer, args *tileArgs) {
	c, a, b := (*T)(atC), (*T)(atA), (*T)(atB)
	rows, cols := args.rows, args.units
	for down := range args.down {
		for across := range args.across {
			c, a, b := ahead(c, down*rows*args.cRow+across*cols), ahead(a, down*args.aNext), ahead(b, across*args.bNext)
			switch {
			case rows == 3 && cols == 2:
				plain3x2(c, a, b, args)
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

// ahead returns the address n elements on. Run has checked the bounds once; checks in
// the loops would push their sums out of the registers.
func ahead[T Float](p *T, n int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(p), n*int(unsafe.Sizeof(*p))))
}

// plain3x2 is the largest tile whose sums and products all fit amd64's registers.
func plain3x2[T Float](c, a, b *T, args *tileArgs) {
	var s00, s01, s10, s11, s20, s21 T
	a1, a2, b1 := ahead(a, args.aRow), ahead(a, 2*args.aRow), ahead(b, args.bCol)
	aCol, bRow := args.aCol, args.bRow
	for left, i, j := args.k, 0, 0; left > 0; left, i, j = left-1, i+aCol, j+bRow {
		y0, y1 := *ahead(b, j), *ahead(b1, j)
		x := *ahead(a, i)
		s00, s01 = s00+x*y0, s01+x*y1
		x = *ahead(a1, i)
		s10, s11 = s10+x*y0, s11+x*y1
		x = *ahead(a2, i)
		s20, s21 = s20+x*y0, s21+x*y1
	}
	writeSums(c, args, s00, s01)
	writeSums(ahead(c, args.cRow), args, s10, s11)
	writeSums(ahead(c, 2*args.cRow), args, s20, s21)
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
		if args.add {
			sum += *ahead(c, j)
		}
		*ahead(c, j) = sum
	}
}

func plainTransposeStrip[T Float](atDst, atSrc unsafe.Pointer, dstStride, srcStride, rows, cols int) {
	dst, src := (*T)(atDst), (*T)(atSrc)
	for j := range cols {
		for i := range rows {
			*ahead(dst, j*dstStride+i) = *ahead(src, i*srcStride+j)
		}
	}
}

func plainCutPanels[T Float](atDst, atSrc unsafe.Pointer, panelSize, srcStride, rows, panels int) {
	dst, src := (*T)(atDst), (*T)(atSrc)
	for i := range rows {
		for panel := range panels {
			to, from := ahead(dst, panel*panelSize+i*plainCols), ahead(src, i*srcStride+panel*plainCols)
			*(*[plainCols]T)(unsafe.Pointer(to)) = *(*[plainCols]T)(unsafe.Pointer(from))
		}
	}
}
