// Package repository holds the tests of the project as a whole: its imports and its docs.
package repository
