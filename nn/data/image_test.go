package data

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/adjoint/adjoint/graph"
)

func pngOf(t testing.TB, picture image.Image) []byte {
	var file bytes.Buffer
	require.NoError(t, png.Encode(&file, picture))
	return file.Bytes()
}

// greyDot returns a PNG file of one pixel.
func greyDot(t testing.TB, level uint8) []byte {
	return pngOf(t, &image.Gray{Pix: []uint8{level}, Stride: 1, Rect: image.Rect(0, 0, 1, 1)})
}

func TestEveryKindOfImageComesOutUpright(t *testing.T) {
	const height, width = 8, 12
	corners := map[int][]float64{
		0: {255, 0, 0}, width - 1: {0, 255, 0}, (height - 1) * width: {0, 0, 255}, height*width - 1: {255, 255, 255},
	}
	part := streamed(t, filepath.Join("testdata", "arrays"), arraysConfig{Shape: []int{height, width, 3}, Pixels: true})[0]
	require.Len(t, part.Names, 16)
	for i, name := range part.Names {
		pixels := part.Raw(graph.Float64).Rows(i, i+1).Floats()
		for at, want := range corners {
			assert.InDeltaSlice(t, want, pixels[3*at:][:3], 3, "%s, pixel %d", name, at)
		}
	}
}

func TestPixelsOfTheRightSizeAreUntouched(t *testing.T) {
	picture := &image.NRGBA{Pix: noiseBytes(4 * 5 * 7), Stride: 4 * 7, Rect: image.Rect(0, 0, 7, 5)}
	var want []uint8
	for pixel := range slices.Chunk(picture.Pix, 4) {
		pixel[3], want = 255, append(want, pixel[:3]...)
	}
	got := make([]uint8, len(want))
	require.NoError(t, decodeImage(got, pngOf(t, picture), imageShape{5, 7, 3}))
	assert.Equal(t, want, got)
}

func TestGreyAndTranslucentPixels(t *testing.T) {
	for _, c := range []struct {
		picture draw.Image
		colour  color.Color
		want    []uint8
	}{
		{image.NewGray(image.Rect(0, 0, 3, 3)), color.Gray{Y: 77}, []uint8{77, 77, 77}},
		{image.NewGray16(image.Rect(0, 0, 1, 1)), color.Gray16{Y: 77 * 257}, []uint8{77}},
		{image.NewNRGBA(image.Rect(0, 0, 1, 1)), color.NRGBA{R: 255, A: 255}, []uint8{76}},
		{image.NewNRGBA(image.Rect(0, 0, 2, 9)), color.NRGBA{R: 255, A: 51}, []uint8{255, 204, 204}},
	} {
		draw.Draw(c.picture, c.picture.Bounds(), image.NewUniform(c.colour), image.Point{}, draw.Src)
		got := make([]uint8, len(c.want))
		require.NoError(t, decodeImage(got, pngOf(t, c.picture), imageShape{1, 1, len(got)}))
		assert.Equal(t, c.want, got)
	}
}

func TestShrinkingAveragesAndDoesNotSample(t *testing.T) {
	stripes := image.NewGray(image.Rect(0, 0, 640, 640))
	for i := range stripes.Pix {
		stripes.Pix[i] = uint8(i % 4 / 3 * 200)
	}
	got := make([]uint8, 100)
	require.NoError(t, decodeImage(got, pngOf(t, stripes), imageShape{10, 10, 1}))
	assert.InDelta(t, 50, got[55], 1)
}

func TestAveragingPlanesFirstBarelyChangesAPhoto(t *testing.T) {
	for _, ratio := range []image.YCbCrSubsampleRatio{image.YCbCrSubsampleRatio444, image.YCbCrSubsampleRatio420, image.YCbCrSubsampleRatio411} {
		photo := image.NewYCbCr(image.Rect(0, 0, 301, 203), ratio)
		for y := range 203 {
			for x := range 301 {
				at := photo.COffset(x, y)
				photo.Y[photo.YOffset(x, y)], photo.Cb[at], photo.Cr[at] = uint8(70+x/3+x%2*20), uint8(110+y/6), uint8(140-x/9)
			}
		}
		config := image.Config{Width: 301, Height: 203}
		direct := resize(struct{ image.Image }{photo}, config, 7, 6)
		assert.InDeltaSlice(t, direct.Pix, resize(photo, config, 7, 6).Pix, 2)
	}
}

func TestBadImagesAreRefusedCheaply(t *testing.T) {
	claiming := func(side uint32) []byte {
		file := arrayFixture(t, "transparent.png")
		binary.BigEndian.PutUint32(file[16:], side)
		binary.BigEndian.PutUint32(file[20:], side)
		binary.BigEndian.PutUint32(file[29:], crc32.ChecksumIEEE(file[12:29]))
		return file
	}
	bitmap := arrayFixture(t, "small.bmp")
	binary.LittleEndian.PutUint64(bitmap[18:], 9000<<32|9000)
	for message, content := range map[string][]byte{
		"not a PNG, JPEG, GIF, WebP or BMP image": []byte("<html>"),
		"the image is 20000 × 20000, and the":     claiming(20000),
		"too few for 8000 × 8000 pixels":          claiming(8000),
		"too few for 9000 × 9000 pixels":          bitmap,
		"the jpeg image is damaged":               arrayFixture(t, "cmyk.jpg")[:400],
		"the png image is damaged":                arrayFixture(t, "transparent.png")[:70],
		"the gif image is damaged":                arrayFixture(t, "palette.gif")[:60],
		"the webp image is damaged":               arrayFixture(t, "lossy.webp")[:60],
	} {
		folder := folderOf(t, map[string][]byte{"a/1.png": greyDot(t, 0), "a/bad.JPG": content})
		requireCheapRefusal(t, message, func() error {
			_, err := readArrays(t.Context(), folder, arraysConfig{})
			assert.ErrorContains(t, err, "bad.JPG")
			return err
		})
	}
}

func TestImageFolder(t *testing.T) {
	folder := folderOf(t, map[string][]byte{
		"cafe\u0301/b.png": greyDot(t, 1), "cafe\u0301/deeper/no extension": greyDot(t, 2), "bar/a.PNG": greyDot(t, 3),
		"bar/._a.png": {0}, "bar/Thumbs.db": {0}, ".git/c.png": greyDot(t, 4), "__MACOSX/bar/a.png": {0}, "README": {0},
	})
	a, err := readArrays(t.Context(), folder, arraysConfig{ImageSize: 1})
	require.NoError(t, err)
	assert.Equal(t, []string{"bar", "caf\u00e9"}, a.Classes)
	assert.Equal(t, []float64{0, 1, 1}, a.Targets)
	assert.Equal(t, []float64{3, 3, 3, 1, 1, 1, 2, 2, 2}, a.Raw(graph.Float64).Floats())
	assert.Equal(t, filepath.Join(folder, "bar", "a.PNG"), a.Names[0])
	require.Len(t, a.Notices, 1)
	assert.Contains(t, a.Notices[0], "README")
}

func TestATestFolderThatLacksAClassKeepsTheNumbers(t *testing.T) {
	dot := greyDot(t, 0)
	folder := folderOf(t, map[string][]byte{"Train/a/1.png": dot, "Train/b/1.png": dot, "Train/c/1.png": dot, "test/c/1.png": dot})
	a, err := readArrays(t.Context(), folder, arraysConfig{})
	require.NoError(t, err)
	assert.Equal(t, []int{64, 64, 3}, a.Shape)
	assert.Equal(t, []string{"a", "b", "c"}, a.Test.Classes)
	assert.Equal(t, []float64{2}, a.Test.Targets)

	_, err = readArrays(t.Context(), filepath.Join(folder, "test"), arraysConfig{Classes: []string{"a", "b"}})
	assert.ErrorContains(t, err, `the class "c" is not among`)
}

func TestAClassMayBeCalledTrain(t *testing.T) {
	a, err := readArrays(t.Context(), folderOf(t, map[string][]byte{"train/1.png": greyDot(t, 0), "bus/1.png": greyDot(t, 0)}), arraysConfig{})
	require.NoError(t, err)
	assert.Equal(t, []string{"bus", "train"}, a.Classes)

	a, err = readArrays(t.Context(), folderOf(t, map[string][]byte{"train/steam/1.png": greyDot(t, 0), "bus/red/1.png": greyDot(t, 0)}), arraysConfig{})
	require.NoError(t, err)
	assert.Equal(t, []string{"bus", "train"}, a.Classes)
}

func TestMistakenFoldersAreExplained(t *testing.T) {
	dot := greyDot(t, 0)
	for message, files := range map[string]map[string][]byte{
		"holds no images":    {"a/notes.txt": {}},
		"2.png has no class": {"a/1.png": dot, "2.png": dot},
		"2.heic: not a PNG":  {"a/1.png": dot, "a/2.heic": []byte("ftypheic")},
	} {
		_, err := readArrays(t.Context(), folderOf(t, files), arraysConfig{})
		assert.ErrorContains(t, err, message)
	}
	folder := folderOf(t, map[string][]byte{"a/1.png": dot})
	for _, size := range []int{-1, maxImageSize + 1} {
		_, err := readArrays(t.Context(), folder, arraysConfig{ImageSize: size})
		assert.ErrorContains(t, err, "image size must be from 1 to")
	}
	if err := os.Symlink(folder, filepath.Join(folder, "a", "loop")); err == nil {
		_, err = readArrays(t.Context(), folder, arraysConfig{})
		assert.ErrorContains(t, err, "links to a folder that holds it")
	}
}

func TestReadingImagesCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := readArrays(ctx, folderOf(t, map[string][]byte{"a/1.png": greyDot(t, 0)}), arraysConfig{})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestImagesStreamInOrder(t *testing.T) {
	files := map[string][]byte{}
	for i := range 200 {
		files[fmt.Sprintf("%03d.png", i)] = greyDot(t, uint8(i))
	}
	folder, seen := folderOf(t, files), 0
	for _, part := range streamed(t, folder, arraysConfig{}) {
		for i, name := range part.Names {
			assert.Equal(t, fmt.Sprintf("%03d.png", seen), filepath.Base(name))
			assert.Equal(t, uint8(seen), part.x.bytes[i*part.Width()])
			seen++
		}
	}
	assert.Equal(t, 200, seen)
	assert.Equal(t, 1, streamed(t, filepath.Join(folder, "007.png"), arraysConfig{})[0].Len())
}

func FuzzImage(f *testing.F) {
	for _, name := range []string{"exif6.jpg", "exif7.png", "exif6.webp", "transparent.webp", "palette.gif", "small.bmp"} {
		f.Add(arrayFixture(f, name))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		first, second := make([]uint8, 18), bytes.Repeat([]uint8{1}, 18)
		if decodeImage(first, file, imageShape{2, 3, 3}) == nil {
			require.NoError(t, decodeImage(second, file, imageShape{2, 3, 3}))
			require.Equal(t, first, second, "every pixel is written")
		}
	})
}

func BenchmarkDecodePhoto(b *testing.B) {
	photo := image.NewYCbCr(image.Rect(0, 0, 2000, 1500), image.YCbCrSubsampleRatio420)
	for i, noise := range noiseBytes(len(photo.Y)) {
		photo.Y[i] = uint8(i%2000/10) + noise/16
	}
	var file bytes.Buffer
	require.NoError(b, jpeg.Encode(&file, photo, nil))
	pixels := make([]uint8, 64*64*3)
	for b.Loop() {
		require.NoError(b, decodeImage(pixels, file.Bytes(), imageShape{64, 64, 3}))
	}
}
