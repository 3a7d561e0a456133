// Package data reads the files that people train on: delimited tables, folders of images, NumPy
// arrays and IDX files.
//
// [Open] reads any of them as a [Dataset], which fits a model's preprocessing on chosen rows and
// serves examples to package nn. [OpenFor] reads a test set, and [Stream] rows to make
// predictions for. [ReadTable], [ReadNPY] and [ReadNPZ] read one format each.
//
// Errors and notices name an option as the adjoint command spells it: --encoding is
// [TableOptions.Encoding].
package data
