package kernel

import (
	"math/bits"
	"sync"
	"unsafe"
)

// A tile is a block of C whose sums stay in registers over k terms. A tile function
// computes a grid of them.
type tileFunc func(c, a, b unsafe.Pointer, args *tileArgs)

// tileArgs are a tile function's arguments. Distances are in elements.
type tileArgs struct {
	aRow, aCol, bRow, bCol, cRow int
	k                            int
	add                          bool
	down, across                 int // the size of the grid; the function counts down to 0
	aNext, bNext                 int // from one tile to the next
	cWrap                        int // from the end of a row of tiles to the start of the next
	rows, units                  int // the size of a tile
	edge                         int // the columns in a partial last unit
	fetching                     bool
	next                         [4]lookahead // the next block of B, and then what an epilogue reads
	sparse                       sparseArgs
	termsLeft                    int //nolint:unused // by assembly
}

// lookahead is rows of memory that the full broadcast tile fetches into cache as it goes, a
// line at a time. It counts in bytes, and nothing is ever read through it.
type lookahead struct {
	at, rowStart, rowEnd uintptr
	stride, rows         int
}

func lookAheadTo(block Floats, stride, rows, cols int) lookahead {
	at := uintptr(block.first)
	return lookahead{at, at, at + uintptr(block.precision.Bytes(cols)), block.precision.Bytes(stride), rows}
}

// family names a way to multiply. All tiles of a family add terms in the same order.
type family uint8

const (
	broadcast    family = iota // elements of A times vectors from rows of B
	rowBroadcast               // the same for one row of A
	dot                        // vectors from rows of A times vectors from columns of B
	rowDot                     // the same for one row of A
	loneDot                    // and for one column of B, in several sums; AVX-512 has none
	familyCount
)

// tileFamily holds a family's full tile and every smaller one, for the edges. A tile's
// width comes in units, which are vectors or single columns.
type tileFamily struct {
	precision           Precision
	rows, cols          int
	colShift, unitShift uint8
	compute             tileFunc
	sparse              sparseFunc // or nil
}

func (f *tileFamily) set(compute tileFunc, p Precision, rows, units, unitCols int) {
	f.compute, f.precision, f.rows, f.cols = compute, p, rows, units*unitCols
	f.colShift, f.unitShift = uint8(bits.TrailingZeros(uint(f.cols))), uint8(bits.TrailingZeros(uint(unitCols)))
}

// The first plan fills these, and not init, so that a program with no products links no tiles.
var (
	tiles    [2][isaCount][familyCount]tileFamily // by precision
	tilesSet sync.Once
)

func setTiles() {
	setPlainTiles(&tiles[0][isaGo], plainTiles[float32], Single)
	setPlainTiles(&tiles[1][isaGo], plainTiles[float64], Double)
	setVectorTiles()
}

func activeTiles(p Precision, kind family) *tileFamily {
	tilesSet.Do(setTiles)
	return &tiles[p.index()][active][kind]
}

// productTable holds one instruction set's kernels, other than tiles.
type productTable struct {
	// transposeStrip turns up to stripRows rows into columns.
	transposeStrip func(dst, src unsafe.Pointer, dstStride, srcStride, rows, cols int)
	stripRows      int
	// cutPanels copies rows into panels as wide as the broadcast tile.
	cutPanels func(dst, src unsafe.Pointer, panelSize, srcStride, rows, panels int)

	peak      func(rounds int)
	peakTerms int // the multiply-adds in one round of peak
}

var products [2][isaCount]productTable // by precision

func activeProducts(p Precision) *productTable { return &products[p.index()][active] }

// sweep covers an m × n block of C with tiles. args holds the strides, k, add and bNext.
func (f *tileFamily) sweep(args *tileArgs, c, a, b unsafe.Pointer, m, n int) {
	across, rest := n>>(f.colShift&63), n&(f.cols-1)
	for top := 0; top < m; {
		rows, down := m-top, 1
		if rows > f.rows {
			rows, down = f.rows, int(uint32(rows)/uint32(f.rows))
		}
		atC, atA := f.precision.ahead(c, top*args.cRow), f.precision.ahead(a, top*args.aRow)
		args.rows, args.aNext = rows, rows*args.aRow
		if across > 0 {
			args.down, args.across, args.cWrap = down, across, rows*args.cRow-(n-rest)
			args.units, args.edge = f.cols>>(f.unitShift&63), 0
			f.compute(atC, atA, b, args)
		}
		if rest > 0 {
			last := (rest - 1) >> (f.unitShift & 63)
			args.units, args.edge = last+1, rest&(1<<(f.unitShift&63)-1)
			args.down, args.across, args.cWrap = down, 1, rows*args.cRow-(last+1)<<(f.unitShift&63)
			f.compute(f.precision.ahead(atC, n-rest), atA, f.precision.ahead(b, across*args.bNext), args)
		}
		top += rows * down
	}
}
