package nn

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/adjoint/adjoint/graph"
	"github.com/adjoint/adjoint/internal/atomicfile"
	"github.com/adjoint/adjoint/internal/safetensors"
)

const formatVersion = "1"

// The keys of a file's metadata.
const (
	versionKey       = "adjoint.version"
	modelKey         = "adjoint.model"
	preprocessingKey = "adjoint.preprocessing"
	checkpointKey    = "adjoint.checkpoint"
)

// The kinds of model.
const (
	mlpKind    = "mlp"
	customKind = "custom"
)

// architecture is the JSON under modelKey. A custom model has only its kind.
type architecture struct {
	Kind       string     `json:"kind"`
	Task       Task       `json:"task"`
	Precision  string     `json:"precision"`
	Sizes      []int      `json:"sizes"`
	Activation Activation `json:"activation"`
	Dropout    float64    `json:"dropout"`
	LayerNorm  bool       `json:"layer_norm"`
}

func describe(model Model) ([]byte, error) {
	m, ok := model.(*MLP)
	if !ok {
		return json.Marshal(map[string]string{"kind": customKind})
	}
	c := m.config
	return json.Marshal(architecture{mlpKind, c.Task, c.Precision.String(), c.Sizes, c.Activation, c.Dropout, c.LayerNorm})
}

// Save writes a model to one safetensors file. Pass a [*Predictor] to store its
// preprocessing with it. Whatever happens, an earlier file stays whole until the new one
// is. Weights that are not finite are refused.
func Save(path string, model Model) error {
	contents, err := contentsOf(model)
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	return contents.write(path)
}

// CheckWritable returns the error that would keep [Save] from a path, such as a missing
// folder. Call it before a long training.
func CheckWritable(path string) error { return atomicfile.Check(path) }

type contents struct {
	tensors  map[string]*graph.Tensor
	metadata map[string]string
}

func contentsOf(model Model) (contents, error) {
	// Hugging Face's loaders insist on the format.
	c := contents{map[string]*graph.Tensor{}, map[string]string{"format": "pt", versionKey: formatVersion}}
	params := model.Params()
	if _, err := checkParams(params); err != nil {
		return c, err
	}
	if err := checkFiniteParams(params); err != nil {
		return c, err
	}
	for _, p := range params {
		if strings.HasPrefix(p.Name(), checkpointPrefix) || !utf8.ValidString(p.Name()) {
			return c, fmt.Errorf("parameter %q needs a name in UTF-8 that does not start with %q", p.Name(), checkpointPrefix)
		}
		c.tensors[p.Name()] = p.Tensor()
	}
	text, err := describe(unwrap(model))
	if err != nil {
		return c, err
	}
	c.metadata[modelKey] = string(text)
	if p, ok := model.(*Predictor); ok && p.encoder != nil {
		text, err = json.Marshal(p.encoder)
		c.metadata[preprocessingKey] = string(text)
	}
	return c, err
}

func (c contents) write(path string) error {
	return atomicfile.Write(path, func(w io.Writer) error { return safetensors.Write(w, c.tensors, c.metadata) })
}
