package data

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"sync"
)

var fingerprintSeed = sync.OnceValue(maphash.MakeSeed)

// Fingerprints returns a hash of each row's features and target, to find repeated rows by. It
// compares across data sets with the same [Dataset.Schema], within one process.
func (d *Dataset) Fingerprints() []uint64 {
	const rowsAtOnce = 4096
	hashes, width := make([]uint64, d.Len()), d.schema.Features()
	_ = inParallel((len(hashes)+rowsAtOnce-1)/rowsAtOnce, func(part int) error { // never fails
		raw, numbers := make([]float64, width), make([]byte, 8*width)
		for row := part * rowsAtOnce; row < min((part+1)*rowsAtOnce, len(hashes)); row++ {
			features := numbers
			if d.pixels != nil {
				features = d.pixels.x.bytes[row*width:][:width]
			} else {
				d.read(raw, row)
				for i, v := range raw {
					binary.LittleEndian.PutUint64(numbers[8*i:], canonicalBits(v))
				}
			}
			hashes[row] = maphash.Bytes(fingerprintSeed(), features) ^ canonicalBits(d.targets[row])
		}
		return nil
	})
	return hashes
}

// canonicalBits gives both zeros the same bits, and every NaN.
func canonicalBits(v float64) uint64 {
	if math.IsNaN(v) {
		return quietNaN
	}
	return math.Float64bits(v + 0)
}
