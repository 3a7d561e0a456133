package safetensors

import (
	"bytes"
	"encoding/binary"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
)

func sample(t testing.TB) (map[string]*graph.Tensor, []byte) {
	tensors := map[string]*graph.Tensor{
		"a":      graph.NewTensor([]float32{1, -2.5, 1e-40}, 1, 3),
		"b":      graph.NewTensor([]float64{math.Pi, math.Inf(-1)}, 2),
		"scalar": graph.NewTensor([]float64{7}),
		"empty":  graph.NewTensor([]float32{}, 0, 4),
	}
	var file bytes.Buffer
	require.NoError(t, Write(&file, tensors, map[string]string{"key": "密度"}))
	return tensors, file.Bytes()
}

func open(file []byte) (*File, error) { return Open(bytes.NewReader(file), int64(len(file))) }

func withHeader(header string, dataBytes int) []byte {
	file := append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)
	return append(file, make([]byte, dataBytes)...)
}

func TestRoundTrip(t *testing.T) {
	tensors, file := sample(t)
	f, err := open(file)
	require.NoError(t, err)
	require.NoError(t, f.Verify())
	assert.Equal(t, "密度", f.Metadata["key"])
	assert.Equal(t, []string{"a", "b", "empty", "scalar"}, f.Names())
	for name, want := range tensors {
		got, err := f.Tensor(name, graph.Float64)
		require.NoError(t, err)
		assert.Equal(t, want.Shape(), got.Shape())
		assert.Equal(t, want.Floats(), got.Floats())
	}
}

func TestEveryTruncationAndEveryFlipInTheDataIsRefused(t *testing.T) {
	_, file := sample(t)
	for n := range file {
		_, err := open(file[:n])
		require.Error(t, err)
	}
	for i := prefixBytes + int(binary.LittleEndian.Uint64(file)); i < len(file); i++ {
		flipped := bytes.Clone(file)
		flipped[i] ^= 4
		f, err := open(flipped)
		require.NoError(t, err)
		require.ErrorContains(t, f.Verify(), "checksum")
	}
}

func TestRefusals(t *testing.T) {
	const one = `{"dtype":"F32","shape":[1],"data_offsets":[0,4]}`
	for want, file := range map[string][]byte{
		"zip archive":         []byte("PK\x03\x04 and so on"),
		"not a safetensors":   []byte("age,job,y\n1,2,3\n"),
		"the limit is":        []byte("\xff\xff\xff\xff\xff\xff\xff\xff{}"),
		"header is corrupt":   withHeader(`{"a":`, 0),
		`type "I64"`:          withHeader(`{"a":{"dtype":"I64","shape":[1],"data_offsets":[0,8]}}`, 8),
		"past the limit":      withHeader(`{"a":{"dtype":"F32","shape":[65536,65536,0],"data_offsets":[0,0]}}`, 0),
		"is negative":         withHeader(`{"a":{"dtype":"F32","shape":[-1,-1],"data_offsets":[0,4]}}`, 4),
		"does not fit":        withHeader(`{"a":{"dtype":"F32","shape":[1000000000],"data_offsets":[0,4]}}`, 4),
		"need 4000000000":     withHeader(`{"a":{"dtype":"F32","shape":[1000000000],"data_offsets":[0,4000000000]}}`, 4),
		`"b" starts at byte`:  withHeader(`{"a":`+one+`,"b":`+one+`}`, 8),
		"follow its last":     withHeader(`{"a":`+one+`}`, 5),
		`entry "__metadata__`: withHeader(`{"__metadata__":{"a":1}}`, 0),
	} {
		_, err := open(file)
		assert.ErrorContains(t, err, want)
	}
	_, err := Open(bytes.NewReader(withHeader("{}", 0)), maxFileBytes+1)
	assert.ErrorContains(t, err, "limit is 8 GiB")
}

func FuzzOpen(f *testing.F) {
	_, file := sample(f)
	f.Add(file)
	f.Add(withHeader(`{"a":{"dtype":"F16","shape":[2],"data_offsets":[0,4]},"b":{"dtype":"BF16","shape":[],"data_offsets":[4,6]}}`, 6))
	f.Fuzz(func(t *testing.T, file []byte) {
		opened, err := open(file)
		if err != nil {
			return
		}
		_ = opened.Verify()
		elements := 0
		for _, name := range opened.Names() {
			tensor, err := opened.Tensor(name, graph.Float32)
			require.NoError(t, err)
			elements += tensor.Size()
		}
		require.LessOrEqual(t, 2*elements, len(file))
	})
}
