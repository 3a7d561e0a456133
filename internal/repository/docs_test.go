package repository

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// files returns the text of the repository's files with an extension.
func files(t *testing.T, extension string) map[string]string {
	texts := map[string]string{}
	require.NoError(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == extension {
			var text []byte
			text, err = os.ReadFile(path)
			texts[path] = string(text)
		}
		return err
	}))
	require.NotEmpty(t, texts)
	return texts
}

func words(code string) string { return strings.Join(strings.Fields(code), " ") }

// A snippet is either part of a file that the tests compile, or a program that prints what its last comment says.
func TestGoSnippetsCompile(t *testing.T) {
	var sources strings.Builder
	for _, text := range files(t, ".go") {
		sources.WriteString(words(text))
	}
	for page, text := range files(t, ".md") {
		for _, block := range regexp.MustCompile("(?s)```go\r?\n(.*?)```").FindAllStringSubmatch(text, -1) {
			snippet := block[1]
			if !strings.HasPrefix(snippet, "package main") {
				assert.True(t, strings.Contains(sources.String(), words(snippet)), "%s: no Go file holds\n%s", page, snippet)
				continue
			}
			program := filepath.Join(t.TempDir(), "main.go")
			require.NoError(t, os.WriteFile(program, []byte(snippet), 0o600))
			printed, _, _ := strings.Cut(snippet[strings.LastIndex(snippet, "// ")+3:], "\n")
			assert.Equal(t, words(printed), words(goCommand(t, "run", program)), page)
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for page, text := range files(t, ".md") {
		for _, link := range regexp.MustCompile(`\]\(([^)#: ]+\.\w+)(#[^)]*)?\)`).FindAllStringSubmatch(text, -1) {
			assert.FileExists(t, filepath.Join(filepath.Dir(page), link[1]), page)
		}
	}
}
