package data

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// arraysConfig says what examples must look like. The zero value suits a training set.
type arraysConfig struct {
	// ImageSize is the side of the RGB square to which image files are stretched. 0 means 64.
	ImageSize int
	// Shape and Pixels are those of a training set or a model that the examples must fit.
	// Image files are brought to that shape, and arrays of another one are refused.
	Shape  []int
	Pixels bool
	// Classes are those of a training set. Targets are numbered by this list, and a class
	// that is not in it is an error.
	Classes []string
}

// imageShape returns the shape of one example that is read from an image file.
func (c arraysConfig) imageShape() ([]int, imageShape, error) {
	shape := c.Shape
	if shape == nil {
		side := cmp.Or(c.ImageSize, 64)
		shape = []int{side, side, 3}
	} else if !c.Pixels {
		return nil, imageShape{}, errors.New("the model was not trained on pixels, so it takes no image files")
	}
	switch {
	case len(shape) != 2 && (len(shape) != 3 || (shape[2] != 1 && shape[2] != 3)):
		return nil, imageShape{}, fmt.Errorf("image files cannot be brought to shape %v, only to [height width] with 1 or 3 channels last", shape)
	case min(shape[0], shape[1]) < 1 || max(shape[0], shape[1]) > maxImageSize:
		return nil, imageShape{}, fmt.Errorf("the image size must be from 1 to %d, not %d × %d", maxImageSize, shape[0], shape[1])
	}
	return shape, imageShape{shape[0], shape[1], elementCount(shape[2:])}, nil
}

type arrayFormat int

const (
	otherFormat arrayFormat = iota
	folderFormat
	npyFormat
	npzFormat
	idxFormat
	imageFormat
)

// formatOf goes by a file's first bytes. It does not open a pipe, which can be read only once.
func formatOf(path string) arrayFormat {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return folderFormat
	}
	format, _ := readSource(path, func(src source) (arrayFormat, error) {
		start, _ := src.Peek(32)
		_, isIDX := idxDtype(start)
		_, imageName, _ := image.DecodeConfig(bytes.NewReader(start))
		switch {
		case src.startsWith(npyMagic):
			return npyFormat, nil
		case isIDX:
			return idxFormat, nil
		case src.compressed:
		case src.startsWith(zipMagic) && !namedAsWorkbook(path):
			return npzFormat, nil
		case imageName != "" && bytes.ContainsAny(start, "\x00\x01\x1a\xff"): // a table may start with "BM" too
			return imageFormat, nil
		}
		return otherFormat, nil
	})
	if format == otherFormat {
		return formatByName(path)
	}
	return format
}

// formatByName lets a file whose first bytes are damaged be reported by the right reader.
func formatByName(path string) arrayFormat {
	switch name := strings.ToLower(filepath.Base(path)); {
	case strings.HasSuffix(name, ".npy"):
		return npyFormat
	case strings.HasSuffix(name, ".npz"):
		return npzFormat
	case strings.HasSuffix(strings.TrimSuffix(name, ".gz"), "-ubyte"):
		return idxFormat
	case namedAsImage(name):
		return imageFormat
	}
	return otherFormat
}

func namedAsWorkbook(path string) bool {
	return slices.Contains([]string{".xlsx", ".xlsm", ".ods", ".numbers"}, strings.ToLower(filepath.Ext(path)))
}

// isArrays reports whether path is for readArrays and streamArrays to read, as opposed to a table.
func isArrays(path string) bool { return path != "-" && formatOf(path) != otherFormat }

// readArrays reads examples and their targets from one of:
//
//   - a folder of images with a sub-folder for each class, or "train" and "test" folders of that kind;
//   - a .npz file with arrays x and y, or x_train, y_train, x_test and y_test;
//   - an IDX images file with its labels file beside it, or a folder of the four MNIST-style files.
func readArrays(ctx context.Context, path string, config arraysConfig) (*arraySet, error) {
	var parts []labelledArray
	format, files, err := resolve(path)
	switch {
	case err != nil:
	case format == folderFormat:
		parts, err = readImageFolder(ctx, path, config)
	case format == idxFormat:
		parts, err = readIDX(files...)
	case format == npzFormat:
		return readArchive(path, func(members npz) (*arraySet, error) { return members.examples(config) })
	case format == npyFormat:
		err = fmt.Errorf("%s is one array, with no targets: save both with numpy.savez(file, x=..., y=...)", path)
	default:
		err = fmt.Errorf("%s is one image, with no class: give a folder that has a sub-folder for each class", path)
	}
	if err != nil {
		return nil, err
	}
	return assemble(parts, config)
}

// resolve returns the format of the data at path, and the files that hold its examples.
func resolve(path string) (arrayFormat, []string, error) {
	if _, err := os.Stat(path); err != nil {
		return otherFormat, nil, err
	}
	format := formatOf(path)
	switch format {
	case otherFormat:
		return format, nil, fmt.Errorf("%s is not a folder, an image, or a .npy, .npz or IDX file", path)
	case folderFormat:
		if files, err := idxImagesIn(path); err != nil || len(files) > 0 {
			return idxFormat, files, err
		}
	}
	return format, []string{path}, nil
}

// assemble takes a training set, and perhaps a test set.
func assemble(parts []labelledArray, config arraysConfig) (*arraySet, error) {
	train, err := parts[0].arrays(config)
	if err != nil || len(parts) == 1 {
		return train, err
	}
	if train.Test, err = parts[1].arrays(arraysConfig{Shape: train.Shape, Pixels: train.Pixels, Classes: train.Classes}); err != nil {
		return nil, err
	}
	return train, nil
}

// streamArrays reads examples to make predictions for, in order and some at a time, and
// ignores any targets. It reads one image, every image in and below a folder, a .npy file,
// the array x of a .npz file, or an IDX images file.
func streamArrays(ctx context.Context, path string, config arraysConfig) iter.Seq2[*arraySet, error] {
	return func(yield func(*arraySet, error) bool) {
		emit := func(a *arraySet) bool { return yield(a, nil) }
		format, files, err := resolve(path)
		switch {
		case err != nil:
		case len(files) > 1:
			err = fmt.Errorf("%s holds a training set and a test set: name one of %q", path, files)
		case format == folderFormat || format == imageFormat:
			err = streamImages(ctx, path, config, emit)
		default:
			err = streamArray(files[0], format, config, emit)
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// streamedElements is about the size of each part of a stream.
const streamedElements = 1 << 20

func streamImages(ctx context.Context, path string, config arraysConfig, emit func(*arraySet) bool) error {
	_, shape, err := config.imageShape()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	list, err := listImages(path)
	if err != nil {
		return err
	}
	notices := list.notices()
	for paths := range slices.Chunk(list.images, max(streamedElements/shape.size(), 4*runtime.GOMAXPROCS(0))) {
		x, err := readImages(ctx, paths, config)
		if err != nil || !emit(&arraySet{Shape: x.shape[1:], Pixels: true, Names: paths, Notices: notices, x: x}) {
			return err
		}
		notices = nil
	}
	return nil
}

func streamArray(path string, format arrayFormat, config arraysConfig, emit func(*arraySet) bool) (err error) {
	readHeader := npyHeader
	if format == idxFormat {
		readHeader = idxHeader
	}
	stream := func(src source) error {
		h, err := readHeader(src)
		if err != nil {
			return err
		}
		return h.stream(src, config, emit)
	}
	if format == npzFormat {
		_, err = readArchive(path, func(members npz) (struct{}, error) { return struct{}{}, members.readUnlabelled(stream) })
	} else {
		_, err = readSource(path, func(src source) (struct{}, error) { return struct{}{}, stream(src) })
	}
	return err
}

// stream reads some rows at a time, unless the file's order scatters each row through all of it.
func (h arrayHeader) stream(src source, config arraysConfig, emit func(*arraySet) bool) error {
	all, err := describeArrays(h.shape, h.dtype.isText(), h.dtype.isByte(), config)
	if err != nil {
		return err
	}
	var whole *ndarray
	if h.columnMajor {
		if whole, err = h.read(src, h.shape); err != nil {
			return err
		}
	}
	rows, step := h.shape[0], max(1, streamedElements/all.Width())
	for lo, count := 0, 0; lo < rows; lo += count {
		part := *all
		if count = min(step, rows-lo); whole != nil {
			part.x = whole.rows(lo, lo+count)
		} else if part.x, err = h.read(src, append([]int{count}, h.shape[1:]...)); err != nil {
			return err
		}
		if lo+count == rows {
			err = src.expectEnd(h.shape)
		}
		if err = cmp.Or(err, part.checkFinite(lo)); err != nil || !emit(&part) {
			return err
		}
	}
	return nil
}

// inParallel runs do for 0 to n-1, stops early on an error, and returns that of the lowest number.
func inParallel(n int, do func(i int) error) error {
	var (
		next    atomic.Int64
		failed  atomic.Bool
		workers sync.WaitGroup
	)
	errs := make([]error, n)
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for !failed.Load() {
				i := int(next.Add(1)) - 1
				if i >= n {
					return
				}
				if errs[i] = do(i); errs[i] != nil {
					failed.Store(true)
				}
			}
		})
	}
	workers.Wait()
	return cmp.Or(errs...)
}
