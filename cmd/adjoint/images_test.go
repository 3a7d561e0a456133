package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestImageFoldersTrainAsTheSamePixelsInAnArrayDo(t *testing.T) {
	const count, side, classes = 12, 4, 3
	folder, random := t.TempDir(), rand.NewChaCha8([32]byte{})
	write := func(name string, content []byte) {
		path := filepath.Join(folder, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, content, 0o644))
	}
	images, _ := binary.Append([]byte{0, 0, 8, 4}, binary.BigEndian, []uint32{count, side, side, 3})
	labels := []byte{0, 0, 8, 1, 0, 0, 0, count}
	for i := range count {
		picture := image.NewNRGBA(image.Rect(0, 0, side, side))
		_, _ = random.Read(picture.Pix)
		for at := 0; at < len(picture.Pix); at += 4 {
			picture.Pix[at+3], images = 255, append(images, picture.Pix[at:at+3]...)
		}
		labels = append(labels, byte(i%classes))
		var file bytes.Buffer
		require.NoError(t, png.Encode(&file, picture))
		write(fmt.Sprintf("photos/%d/%d.png", i%classes, i), file.Bytes())
		if i%classes == 2 {
			write(fmt.Sprintf("last/2/%d.png", i), file.Bytes())
		}
	}
	write("images-idx4-ubyte", images)
	write("labels-idx1-ubyte", labels)

	type report struct {
		History []struct{ Loss float64 }
		Test    struct{ Confusion [][]int }
	}
	train := func(name string, more ...string) report {
		return adjointJSON[report](t, append([]string{
			"train", filepath.Join(folder, name), "--test", filepath.Join(folder, "last"), "-o", filepath.Join(folder, "model"),
			"--model", "logistic", "--optimizer", "sgd", "--lr", "0.2", "--batch", "full", "--epochs", "200", "--precision", "64",
		}, more...)...)
	}
	fromArray, fromPhotos := train("images-idx4-ubyte"), train("photos", "--image-size", "4")
	require.Len(t, fromPhotos.History, 200)
	for i, epoch := range fromArray.History {
		assert.InDelta(t, epoch.Loss, fromPhotos.History[i].Loss, 1e-12)
	}
	assert.Equal(t, [][]int{{0, 0, 0}, {0, 0, 0}, {0, 0, 4}}, fromPhotos.Test.Confusion)
	assert.Equal(t, fromArray.Test, fromPhotos.Test)
}
