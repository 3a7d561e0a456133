package data

import (
	"image"
	"math"

	"golang.org/x/image/draw"
)

// resize stretches the picture over a white canvas. A GIF's first frame may cover only a part of it.
func resize(picture image.Image, config image.Config, width, height int) *image.RGBA {
	canvas := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(canvas, canvas.Rect, image.White, image.Point{}, draw.Src)
	from := picture.Bounds()
	if config.Width == width && config.Height == height {
		draw.Draw(canvas, from, picture, from.Min, draw.Over)
		return canvas
	}
	// The filter costs more than decoding a photo does, so plain averages go most of the way.
	const left = 4
	if photo, ok := picture.(*image.YCbCr); ok && from.Dx() >= 2*left*width && from.Dy() >= 2*left*height {
		small := averagePhoto(photo, left*width, left*height)
		draw.BiLinear.Scale(canvas, canvas.Rect, small, small.Rect, draw.Src, nil)
		return canvas
	}
	scaled := func(p image.Point) image.Point { return image.Pt(p.X*width/config.Width, p.Y*height/config.Height) }
	draw.BiLinear.Scale(canvas, image.Rectangle{Min: scaled(from.Min), Max: scaled(from.Max)}, picture, from, draw.Over, nil)
	return canvas
}

func averagePhoto(photo *image.YCbCr, width, height int) *image.YCbCr {
	small := image.NewYCbCr(image.Rect(0, 0, width, height), image.YCbCrSubsampleRatio444)
	size := photo.Rect.Size()
	lastChroma := photo.COffset(photo.Rect.Max.X-1, photo.Rect.Max.Y-1)
	chromaSize := image.Pt(lastChroma%photo.CStride+1, lastChroma/photo.CStride+1)
	averagePlane(small.Y, small.Rect.Size(), photo.Y, size, photo.YStride)
	averagePlane(small.Cb, small.Rect.Size(), photo.Cb, chromaSize, photo.CStride)
	averagePlane(small.Cr, small.Rect.Size(), photo.Cr, chromaSize, photo.CStride)
	return small
}

// averagePlane sets each byte of dst to the mean of the bytes of src that it covers.
func averagePlane(dst []uint8, to image.Point, src []uint8, from image.Point, stride int) {
	span := func(i, to, from int) (lo, hi int) {
		lo = (i*from + to/2) / to
		return min(lo, from-1), max(((i+1)*from+to/2)/to, min(lo+1, from))
	}
	columns := make([]uint32, from.X)
	for y := range to.Y {
		clear(columns)
		top, bottom := span(y, to.Y, from.Y)
		for row := top; row < bottom; row++ {
			for x, v := range src[row*stride:][:len(columns)] {
				columns[x] += uint32(v)
			}
		}
		for x := range to.X {
			left, right := span(x, to.X, from.X)
			count := uint32((right - left) * (bottom - top))
			sum := count / 2
			for _, v := range columns[left:right] {
				sum += v
			}
			dst[y*to.X+x] = uint8(sum / count)
		}
	}
}

// expandVideoRange mends a lossy WebP image. Its luma runs from 16 to 235 and its chroma from
// 16 to 240, but the decoder returns a type that takes them to run from 0 to 255.
func expandVideoRange(picture image.Image) {
	expand := func(plane []uint8, zero, levels, newZero float64) {
		var table [256]uint8
		for v := range table {
			table[v] = uint8(min(max(math.Round((float64(v)-zero)*255/levels+newZero), 0), 255))
		}
		for i, v := range plane {
			plane[i] = table[v]
		}
	}
	switch photo := picture.(type) {
	case *image.NYCbCrA:
		expandVideoRange(&photo.YCbCr)
	case *image.YCbCr:
		expand(photo.Y, 16, 219, 0)
		expand(photo.Cb, 128, 224, 128)
		expand(photo.Cr, 128, 224, 128)
	}
}
