// Package atomicfile writes files so that a kill, a crash or a full disk leaves either the
// earlier file or the new one, whole.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path with what write writes. It follows symbolic links and
// keeps an earlier file's permissions. A device or a pipe is written in place.
func Write(path string, write func(io.Writer) error) error {
	d, err := inspect(path)
	if err == nil {
		err = d.write(write)
	}
	return explain(path, err)
}

// Check returns the error that would stop [Write] from starting, and leaves nothing behind.
func Check(path string) error {
	d, err := inspect(path)
	if err != nil || d.isStream() {
		return explain(path, err)
	}
	temporary, err := d.createTemporary()
	if err != nil {
		return explain(path, err)
	}
	return explain(path, errors.Join(temporary.Close(), os.Remove(temporary.Name())))
}

type destination struct {
	path    string
	earlier fs.FileInfo // nil for a new file
}

func inspect(path string) (destination, error) {
	if path == "" {
		return destination{}, errors.New("the path is empty")
	}
	earlier, err := os.Stat(path)
	d := destination{path, earlier}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return d, nil
	case err != nil || d.isStream():
		return d, err
	case earlier.IsDir():
		return d, errors.New("it is a folder")
	}
	// A rename would replace a read-only file without complaint.
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return d, err
	}
	file.Close()
	d.path, err = filepath.EvalSymlinks(path)
	return d, err
}

func (d destination) isStream() bool {
	return d.earlier != nil && !d.earlier.IsDir() && !d.earlier.Mode().IsRegular()
}

func (d destination) createTemporary() (*os.File, error) {
	permissions := fs.FileMode(0o666)
	if d.earlier != nil {
		permissions = d.earlier.Mode().Perm()
	}
	folder, _ := filepath.Split(d.path)
	file, err := os.OpenFile(folder+".adjoint-"+rand.Text()+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("folder %s: %w", filepath.Dir(d.path), fs.ErrNotExist)
	}
	if err == nil && d.earlier != nil {
		// This undoes the umask. Some file systems have no permissions to set.
		_ = file.Chmod(permissions)
	}
	return file, err
}

func (d destination) write(write func(io.Writer) error) error {
	if d.isStream() {
		stream, err := os.OpenFile(d.path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(buffered(stream, write), stream.Close())
	}
	temporary, err := d.createTemporary()
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	defer temporary.Close()
	if err := buffered(temporary, write); err != nil {
		return err
	}
	if err := errors.Join(temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	if err := os.Rename(temporary.Name(), d.path); err != nil {
		return err
	}
	// Not every system can sync a folder, and the file is whole either way.
	if folder, err := os.Open(filepath.Dir(d.path)); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
	return nil
}

func buffered(file *os.File, write func(io.Writer) error) error {
	buffer := bufio.NewWriter(file)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

// explain names the user's path in place of the temporary one.
func explain(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
