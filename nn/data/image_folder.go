package data

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// macMetadata is the folder that macOS adds to zip files.
const macMetadata = "__MACOSX"

// hidden reports whether a file is one that file managers make or do not show.
func hidden(name string) bool {
	return strings.HasPrefix(name, ".") || name == macMetadata || name == "@eaDir" ||
		strings.EqualFold(name, "Thumbs.db") || strings.EqualFold(name, "desktop.ini")
}

// namedAsImage includes formats that cannot be read, so that they are refused and not left out.
func namedAsImage(path string) bool {
	const extensions = ".png .jpg .jpeg .jfif .gif .webp .bmp .tif .tiff .heic .heif .avif .jxl .ppm .pgm"
	return slices.Contains(strings.Fields(extensions), strings.ToLower(filepath.Ext(path)))
}

// imageList is the files in and below a folder, in the order of their names.
type imageList struct {
	folder         string
	images, others []string
}

func listImages(folder string) (*imageList, error) {
	list := &imageList{folder: folder}
	if err := list.visit(folder, nil); err != nil {
		return nil, err
	}
	if len(list.images) == 0 {
		return nil, fmt.Errorf("%s holds no images (%s) and no IDX files", folder, imageFormats)
	}
	return list, nil
}

// visit follows links, which filepath.WalkDir does not.
func (l *imageList) visit(path string, parents []fs.FileInfo) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
		return fmt.Errorf("%s links to a folder that holds it", path)
	case !info.IsDir() && (namedAsImage(path) || formatOf(path) == imageFormat):
		l.images = append(l.images, path)
		return nil
	case !info.IsDir():
		l.others = append(l.others, path)
		return nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if err == nil && !hidden(entry.Name()) {
			err = l.visit(filepath.Join(path, entry.Name()), append(parents, info))
		}
	}
	return err
}

func (l *imageList) notices() []string {
	if len(l.others) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("files skipped because they are not images: %d, the first being %s", len(l.others), l.others[0])}
}

// classes returns the name of the sub-folder that holds each image.
func (l *imageList) classes() ([]string, error) {
	classes := make([]string, len(l.images))
	for i, path := range l.images {
		relative, err := filepath.Rel(l.folder, path)
		if err != nil {
			return nil, err
		}
		class, _, inside := strings.Cut(relative, string(filepath.Separator))
		if !inside {
			return nil, fmt.Errorf("%s has no class: put each image in a sub-folder of %s that is named after its class", path, l.folder)
		}
		classes[i] = norm.NFC.String(class) // macOS stores é as e and an accent
	}
	return classes, nil
}

// imageSplits returns the folders that hold the class folders: this one, or else its training
// folder and its test folder.
func imageSplits(folder string) []string {
	entries, _ := os.ReadDir(folder) // listImages reports the error
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return hidden(entry.Name()) || entry.Type().IsRegular() })
	find := func(names ...string) string {
		for _, name := range names {
			for _, entry := range entries {
				if strings.EqualFold(entry.Name(), name) {
					return filepath.Join(folder, entry.Name())
				}
			}
		}
		return ""
	}
	switch train, test := find("train", "training"), find("test", "testing", "val", "valid", "validation"); {
	case train != "" && test != "":
		return []string{train, test}
	case train != "" && len(entries) == 1: // among others, "train" is a class
		return []string{train}
	}
	return []string{folder}
}

// readImages decodes the images in parallel, into one array of bytes.
func readImages(ctx context.Context, paths []string, config arraysConfig) (*ndarray, error) {
	example, shape, err := config.imageShape()
	if err != nil {
		return nil, err
	}
	array := &ndarray{shape: append([]int{len(paths)}, example...)}
	size, err := elementsIn(array.shape)
	if err != nil {
		return nil, fmt.Errorf("%w; use fewer images or a smaller image size", err)
	}
	array.bytes = make([]uint8, size)
	return array, inParallel(len(paths), func(i int) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return readImage(array.bytes[i*shape.size():], paths[i], shape)
	})
}

func readImageFolder(ctx context.Context, folder string, config arraysConfig) ([]labelledArray, error) {
	var parts []labelledArray
	for _, split := range imageSplits(folder) {
		list, err := listImages(split)
		if err != nil {
			return nil, err
		}
		classes, err := list.classes()
		if err != nil {
			return nil, err
		}
		x, err := readImages(ctx, list.images, config)
		if err != nil {
			return nil, err
		}
		part := labelledArray{
			x: x, xName: split, y: &ndarray{shape: []int{len(classes)}, text: classes}, yName: split,
			names: list.images, notices: list.notices(),
		}
		if split != folder {
			part.notices = append(part.notices, fmt.Sprintf("the %s images are those in %s", [...]string{"training", "test"}[len(parts)], split))
		}
		parts = append(parts, part)
	}
	return parts, nil
}
