package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

func assertOnlyFile(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want, string(got))
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestWriteReplaces(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, Write(path, text("first")))
	require.NoError(t, Write(path, text("second")))
	assertOnlyFile(t, path, "second")
}

func TestEarlierFileIsWholeDuringAndAfterAFailedWrite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, Write(path, text("earlier")))
	full := errors.New("no space left")
	err := Write(path, func(w io.Writer) error {
		require.NoError(t, text(strings.Repeat("x", 1<<16))(w))
		during, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, "earlier", string(during))
		return full
	})
	assert.ErrorIs(t, err, full)
	assertOnlyFile(t, path, "earlier")
}

func TestWriteKeepsLinksAndPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix links and permissions")
	}
	path, link := filepath.Join(t.TempDir(), "file"), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.Symlink(path, link))
	require.NoError(t, Write(link, text("new")))
	assertOnlyFile(t, path, "new")
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode().Perm())
}

func TestCheck(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "file")
	require.NoError(t, Write(path, text("kept")))
	assert.NoError(t, Check(path))
	assert.NoError(t, Check(filepath.Join(folder, "new")))
	assert.NoError(t, Check(os.DevNull))
	assert.ErrorContains(t, Check(folder), "is a folder")
	assert.ErrorIs(t, Check(filepath.Join(folder, "absent", "file")), fs.ErrNotExist)
	assert.Error(t, Check(filepath.Join(path, "below")))
	assert.Error(t, Check(""))
	assertOnlyFile(t, path, "kept")
}
