package workflow

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/adjoint/adjoint/nn"
)

// ModelName returns the name for a model of the data at path: bank.safetensors for data/bank.csv.gz.
func ModelName(path string) string {
	if absolute, err := filepath.Abs(path); err == nil && path != "-" {
		path = absolute // so that "." has a name
	}
	name := filepath.Base(path)
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		if strings.EqualFold(filepath.Ext(name), ".gz") {
			name = name[:len(name)-len(".gz")]
		}
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	if name = strings.TrimLeft(name, `.-/\`); name == "" {
		name = "model"
	}
	return name + ".safetensors"
}

// SaveNew saves a model without overwriting anything, and returns where: at path if that is
// free, and otherwise with a number, as in bank-2.safetensors.
func SaveNew(path string, model nn.Model) (string, error) {
	extension := filepath.Ext(path)
	for number, name := 2, path; ; number++ {
		// Creating the file claims the name against another process that is saving too.
		claim, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, fs.ErrExist) {
			name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(path, extension), number, extension)
			continue
		} else if err != nil {
			return "", err
		}
		if err := errors.Join(claim.Close(), nn.Save(name, model)); err != nil {
			return "", errors.Join(err, os.Remove(name))
		}
		return name, nil
	}
}
