package data

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/adjoint/adjoint/internal/plural"
	"github.com/adjoint/adjoint/nn"
	"github.com/adjoint/adjoint/nn/feature"
	"github.com/adjoint/adjoint/nn/internal/cell"
)

// Role is what becomes of a table's column in training.
type Role string

// The roles. A column in any but the first three is left out.
const (
	RoleFeature    Role = "feature"
	RoleTarget     Role = "target"
	RoleGroup      Role = "group"
	RoleDropped    Role = "not chosen"
	RoleEmpty      Role = "empty"
	RoleConstant   Role = "constant"
	RoleDate       Role = "date"
	RoleIdentifier Role = "identifier"
)

// ColumnSummary describes a table's column.
type ColumnSummary struct {
	Name string
	// Categories counts the distinct values of a text column, and is 0 for a numeric one.
	Categories int
	Missing    int
	Role       Role
}

func openTableDataset(ctx context.Context, path string, o Options) (*Dataset, error) {
	hints := tableHints{names: o.Features, text: o.Categorical}
	if o.Target != "" {
		hints.names = append(slices.Clone(o.Features), o.Target)
	}
	if o.Group != "" {
		hints.text = append(slices.Clone(o.Categorical), o.Group)
	}
	t, err := readTable(ctx, path, o.TableOptions, hints)
	if err != nil {
		return nil, err
	}
	roles, features, err := t.chooseColumns(o)
	if err != nil {
		return nil, err
	}
	d := &Dataset{Name: t.name, Notices: t.Notices(), schema: feature.Encoder{Missing: cleanAll(o.Missing)}}
	if !t.layout.header {
		d.schema.Unnamed = len(t.columns)
	}
	for column, c := range t.columns {
		name, role := t.layout.names[column], roles[column]
		d.Columns = append(d.Columns, ColumnSummary{Name: name, Categories: len(c.levels), Missing: c.missing, Role: role})
		if role != RoleDropped {
			d.Notices = append(d.Notices, c.notices...)
		}
		if (role == RoleFeature || role == RoleTarget) && !c.isText && c.stray != nil {
			if errors.Is(c.stray, cell.ErrAmbiguous) {
				return nil, c.stray
			}
			return nil, fmt.Errorf("%w; correct it, or give its text to --missing, or the column to --categorical or --drop", c.stray)
		}
	}
	rows, err := d.takeTarget(t, slices.Index(roles, RoleTarget), o.Task)
	if err != nil {
		return nil, err
	}
	for _, column := range features {
		c := feature.Column{Name: t.layout.names[column], Categories: t.columns[column].levels}
		if !c.IsText() {
			c.Unit, c.Scale = t.layout.formats[column].unit, 1
		}
		d.schema.Columns = append(d.schema.Columns, c)
	}
	d.read = func(raw []float64, row int) {
		cells := t.row(rows[row])
		for i, column := range features {
			raw[i] = cells[column]
		}
	}
	if o.Group != "" {
		group, _ := t.Find(o.Group) // readTable found it
		d.takeGroups(t, group, rows)
	}
	return d, nil
}

// takeTarget returns the table's rows that have a target.
func (d *Dataset) takeTarget(t *Table, column int, task *nn.Task) ([]int, error) {
	c := &t.columns[column]
	d.schema.Target.Name = t.layout.names[column]
	rows, row := make([]int, 0, t.rows-c.missing), 0
	d.targets = make([]float64, 0, cap(rows))
	for y := range t.values(column) {
		if !math.IsNaN(y) {
			rows, d.targets = append(rows, row), append(d.targets, y)
		}
		row++
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s: %s is missing in every row", d.Name, d.describeTarget())
	}
	if c.missing > 0 {
		d.Notices = append(d.Notices, noTargetNotice(d.Name, c.missing))
	}
	if c.isText {
		if task != nil && *task == nn.Regress && c.stray != nil {
			return nil, fmt.Errorf("%w; regression needs a target of numbers", c.stray)
		}
		return rows, d.setClasses(c.levels, task)
	}
	d.schema.Target.Unit = t.layout.formats[column].unit
	return rows, d.chooseTask(task)
}

func noTargetNotice(file string, rows int) string {
	return fmt.Sprintf("%s: left out %s with no target", file, plural.Count(rows, "row"))
}

// takeGroups puts each row that has no group in one of its own.
func (d *Dataset) takeGroups(t *Table, column int, rows []int) {
	d.groups = make([]int32, len(rows))
	alone := 0
	for i, row := range rows {
		group := t.row(row)[column]
		if math.IsNaN(group) {
			group = float64(len(t.columns[column].levels) + alone)
			alone++
		}
		d.groups[i] = int32(group)
	}
	if alone > 0 {
		d.noticef("column %s is missing in %s; each of those is a group of its own", cell.Quote(t.layout.names[column]), plural.Count(alone, "row"))
	}
}

func (t *Table) findTarget(name string) (int, error) {
	if name != "" {
		return t.Find(name)
	}
	for _, usual := range [...]string{"target", "label", "class", "y"} {
		if column := t.layout.index.Find(usual); column >= 0 {
			return column, nil
		}
	}
	return 0, fmt.Errorf("name the column of %s to predict with --target; %s", t.name, t.layout.listColumns())
}

// chooseColumns gives each column its role, and lists the features in order.
func (t *Table) chooseColumns(o Options) (roles []Role, features []int, err error) {
	target, err := t.findTarget(o.Target)
	if err != nil {
		return nil, nil, err
	}
	roles = make([]Role, len(t.columns))
	roles[target] = RoleTarget
	assign := func(role Role, names ...string) error {
		for _, name := range names {
			column, err := t.Find(name)
			switch {
			case err != nil:
				return err
			case column == target:
				return fmt.Errorf("column %s is the target, so it cannot be given to --features, --drop or --group too", cell.Quote(name))
			case roles[column] == "":
				if roles[column] = role; role == RoleFeature {
					features = append(features, column)
				}
			}
		}
		return nil
	}
	var group []string
	if o.Group != "" {
		group = []string{o.Group}
	}
	if err := cmp.Or(assign(RoleDropped, o.Drop...), assign(RoleFeature, o.Features...), assign(RoleGroup, group...)); err != nil {
		return nil, nil, err
	}
	var leftOut []string
	for column := range roles {
		switch {
		case roles[column] != "":
		case len(o.Features) > 0:
			roles[column] = RoleDropped
		default:
			if roles[column] = t.defaultRole(column); roles[column] == RoleFeature {
				features = append(features, column)
			} else {
				leftOut = append(leftOut, fmt.Sprintf("%s (%s)", cell.Quote(t.layout.names[column]), roles[column]))
			}
		}
	}
	if len(leftOut) > 0 {
		t.layout.noticef("left out %s; --features chooses the columns", firstFew(leftOut, 8))
	}
	if len(features) == 0 && len(leftOut) > 0 {
		return nil, nil, fmt.Errorf("%s has no column to predict from without %s; choose columns with --features", t.name, firstFew(leftOut, 8))
	} else if len(features) == 0 {
		return nil, nil, fmt.Errorf("%s has no column to predict from besides the target", t.name)
	}
	return roles, features, nil
}

func (t *Table) defaultRole(column int) Role {
	c := &t.columns[column]
	words := wordsOf(t.layout.names[column])
	namedID := len(words) > 0 && words[len(words)-1] == "id"
	switch {
	case c.missing == t.rows:
		return RoleEmpty
	case c.isText && len(c.levels) == 1 && c.missing == 0, !c.isText && c.stray == nil && t.isConstant(column):
		return RoleConstant
	case c.declared:
		return RoleFeature
	case c.isText && c.holdsDates():
		return RoleDate
	case c.isText && (2*len(c.levels) > t.rows-c.missing || namedID && c.stray == nil):
		return RoleIdentifier
	case c.isText:
		return RoleFeature
	case namedID && t.isWhole(column), !slices.Contains(words, "year") && t.countsRows(column):
		return RoleIdentifier
	case slices.ContainsFunc(words, isDateWord) && t.holdsDateNumbers(column):
		return RoleDate
	}
	return RoleFeature
}

// wordsOf returns the words of a name in lower case, whether it is written customer_id or CustomerID.
func wordsOf(name string) []string {
	var spaced []rune
	previous := ' '
	for _, r := range name {
		if unicode.IsLower(previous) && unicode.IsUpper(r) {
			spaced = append(spaced, ' ')
		}
		spaced, previous = append(spaced, unicode.ToLower(r)), r
	}
	return strings.FieldsFunc(string(spaced), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// isConstant ignores missing numbers, since they would be filled with the same value.
func (t *Table) isConstant(column int) bool {
	first := math.NaN()
	for v := range t.values(column) {
		if math.IsNaN(first) {
			first = v
		} else if v != first && !math.IsNaN(v) {
			return false
		}
	}
	return true
}

// countsRows reports whether a column counts up or down by one, but for a few rows that were
// deleted, or holds the numbers from 0 or 1 in another order, or is the index that pandas writes.
func (t *Table) countsRows(column int) bool {
	filled := t.rows - t.columns[column].missing
	if filled < 3 || !mostlyNumbers(filled, t.rows-filled) || !t.isWhole(column) {
		return false
	}
	inOrder, shuffled := true, filled >= 10
	seen, previous, direction, jumps := make([]bool, t.rows+1), math.NaN(), 0.0, 0
	for v := range t.values(column) {
		if math.IsNaN(v) {
			continue
		}
		if step := v - previous; !math.IsNaN(step) {
			direction = cmp.Or(direction, math.Copysign(1, step))
			if step != direction {
				jumps++
			}
			inOrder = inOrder && step*direction > 0 && jumps <= filled/4
		}
		if previous, shuffled = v, shuffled && v >= 0 && v <= float64(t.rows) && !seen[int(v)]; shuffled {
			seen[int(v)] = true
		} else if !inOrder {
			return column == 0 && t.layout.unnamedFirst || strings.HasPrefix(t.layout.names[column], "Unnamed: 0")
		}
	}
	return true
}

func isDateWord(word string) bool {
	return word == "date" || word == "day" || word == "datetime" || word == "timestamp"
}

// holdsDateNumbers reports whether every number is a date from about 1950 to 2060: a
// spreadsheet's count of days, digits like 20240131, or Unix time in seconds or milliseconds.
func (t *Table) holdsDateNumbers(column int) bool {
	for v := range t.values(column) {
		if !math.IsNaN(v) && !slices.ContainsFunc([][2]float64{{18264, 58440}, {19500101, 20600101}, {3e8, 3e9}, {3e11, 3e12}}, func(span [2]float64) bool {
			return v >= span[0] && v <= span[1]
		}) {
			return false
		}
	}
	return true
}
