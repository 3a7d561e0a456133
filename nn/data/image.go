package data

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/gif" // the formats register themselves with package image
	_ "image/jpeg"
	_ "image/png"
	"io"

	"github.com/bep/imagemeta"
	_ "golang.org/x/image/bmp"
	_ "golang.org/x/image/webp"
)

const (
	maxImageSide   = 1 << 15
	maxImagePixels = 1 << 27
	maxImageBytes  = 1 << 29
	maxImageSize   = 1 << 10 // of a side, after resizing
	imageFormats   = "PNG, JPEG, GIF, WebP or BMP"
)

// imageShape is the size to which images are brought. There are one or three channels.
type imageShape struct{ height, width, channels int }

func (s imageShape) size() int { return s.height * s.width * s.channels }

// readImage writes the image at path to pixels, by row, column and channel.
func readImage(pixels []uint8, path string, shape imageShape) error {
	file, size, err := openRegular(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if size > maxImageBytes {
		return fmt.Errorf("%s: the file has %d bytes, and the limit for an image is %d", path, size, maxImageBytes)
	}
	encoded := make([]byte, size)
	if _, err = io.ReadFull(file, encoded); err == nil {
		err = decodeImage(pixels, encoded, shape)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func decodeImage(pixels []uint8, encoded []byte, shape imageShape) error {
	config, format, err := image.DecodeConfig(bytes.NewReader(encoded))
	if errors.Is(err, image.ErrFormat) {
		return errors.New("not a " + imageFormats + " image: convert it or remove it")
	}
	var picture image.Image
	if err == nil {
		if err := checkImageClaim(config, format, len(encoded)); err != nil {
			return err
		}
		picture, _, err = image.Decode(bytes.NewReader(encoded))
	}
	if err != nil {
		return fmt.Errorf("the %s image is damaged, or of a kind that is not supported: %w", format, err)
	}
	if format == "webp" {
		expandVideoRange(picture)
	}
	// Turning after resizing moves far fewer pixels.
	turn := orientationOf(encoded, format)
	width, height := shape.width, shape.height
	if turn.transposed {
		width, height = height, width
	}
	turn.copyPixels(pixels, resize(picture, config, width, height), shape)
	return nil
}

// checkImageClaim refuses a size past the limits, or one that the file is too short to hold,
// because the decoders allocate the whole image before they read it.
func checkImageClaim(config image.Config, format string, fileSize int) error {
	pixels := int64(config.Width) * int64(config.Height)
	switch {
	case config.Width <= 0 || config.Height <= 0:
		return errors.New("the image has no pixels")
	case max(config.Width, config.Height) > maxImageSide || pixels > maxImagePixels:
		return fmt.Errorf("the image is %d × %d, and the limits are %d on a side and %d pixels", config.Width, config.Height, maxImageSide, maxImagePixels)
	}
	const alwaysBelieved = 1 << 22
	densest := int64(8 * maxDeflateRatio) // pixels in a byte: one bit each, deflated
	_, paletted := config.ColorModel.(color.Palette)
	switch {
	case format == "bmp":
		densest = 8
	case format == "jpeg":
		densest = 8 * 64 // a bit for each block
	case format == "png" && !paletted && config.ColorModel != color.GrayModel:
		densest = maxDeflateRatio / 2
	}
	if pixels > max(alwaysBelieved, densest*int64(fileSize)) {
		return fmt.Errorf("the file is cut short: %d bytes are too few for %d × %d pixels", fileSize, config.Width, config.Height)
	}
	return nil
}

// orientation says how to find an upright pixel among the stored ones: swap its column and
// row, then count either from the far edge.
type orientation struct{ transposed, fromRight, fromBottom bool }

// exifOrientations is indexed by the value of the EXIF tag.
var exifOrientations = [...]orientation{
	2: {fromRight: true},
	3: {fromRight: true, fromBottom: true},
	4: {fromBottom: true},
	5: {transposed: true},
	6: {transposed: true, fromBottom: true},
	7: {transposed: true, fromRight: true, fromBottom: true},
	8: {transposed: true, fromRight: true},
}

func orientationOf(encoded []byte, format string) (found orientation) {
	container, ok := map[string]imagemeta.ImageFormat{"jpeg": imagemeta.JPEG, "png": imagemeta.PNG, "webp": imagemeta.WebP}[format]
	if !ok {
		return found
	}
	// Like a viewer, take an image whose metadata is damaged as it is stored.
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: bytes.NewReader(encoded), ImageFormat: container, Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Tag == "Orientation" && tag.Namespace == "IFD0" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			if value, ok := tag.Value.(uint16); ok && int(value) < len(exifOrientations) {
				found = exifOrientations[value]
			}
			return imagemeta.ErrStopWalking
		},
	})
	return found
}

func (o orientation) copyPixels(pixels []uint8, stored *image.RGBA, shape imageShape) {
	corner, across, down := 0, 4, stored.Stride
	if o.fromRight {
		corner, across = corner+(stored.Rect.Dx()-1)*across, -across
	}
	if o.fromBottom {
		corner, down = corner+(stored.Rect.Dy()-1)*down, -down
	}
	if o.transposed {
		across, down = down, across
	}
	for row := range shape.height {
		for col := range shape.width {
			rgb := stored.Pix[corner+row*down+col*across:][:3]
			if shape.channels == 1 {
				pixels[0] = uint8((299*int(rgb[0]) + 587*int(rgb[1]) + 114*int(rgb[2]) + 500) / 1000) // ITU-R 601 luma
			} else {
				pixels[0], pixels[1], pixels[2] = rgb[0], rgb[1], rgb[2]
			}
			pixels = pixels[shape.channels:]
		}
	}
}
