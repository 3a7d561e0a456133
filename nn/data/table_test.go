package data

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/adjoint/adjoint/internal/property"
)

func tableOf(text string, o TableOptions, chunkBytes int) (*Table, error) {
	o.Stdin = strings.NewReader(text)
	return readTable(context.Background(), "-", o, tableHints{chunkBytes: chunkBytes})
}

// cellsOf writes a table out as it was understood: text in quotes, and numbers bare.
func cellsOf(t *Table) string {
	lines := []string{strings.Join(t.Names(), "|")}
	for row := range t.Len() {
		var cells []string
		for column, v := range t.row(row) {
			if c := t.columns[column]; c.isText && !math.IsNaN(v) {
				cells = append(cells, "'"+c.levels[int(v)]+"'")
			} else {
				cells = append(cells, fmt.Sprint(v))
			}
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return strings.Join(lines, "\n")
}

const cleanTable = "name,size,mass\ncat,1.5,3750\ndog,-2,4000\ncat,,1200.5\n"

func TestOneTableAsPeopleSaveIt(t *testing.T) {
	const want = "name|size|mass\n'cat'|1.5|3750\n'dog'|-2|4000\n'cat'|NaN|1200.5"
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanTable) }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replace(",", "\t"))
	require.NoError(t, err)
	for name, text := range map[string]string{
		"clean":                cleanTable,
		"Windows":              "\ufeff" + replace("\n", "\r\n"),
		"old Mac":              replace("\n", "\r"),
		"no last line end":     strings.TrimSpace(cleanTable),
		"gzip":                 string(gzipOf(t, []byte(cleanTable))),
		"UTF-16 with tabs":     utf16,
		"bars":                 replace(",", " | "),
		"spaces after commas":  replace(",", ", "),
		"blank lines":          "\n" + replace("\n", "\n \n") + ",,\n,,\n",
		"trailing separator":   replace("\n", ",\n"),
		"trailing in the rows": "name,size,mass\ncat,1.5,3750,\ndog,-2,4000,\ncat,,1200.5,\n",
		"quotes":               replace("cat", `"cat"`, "1.5", ` "1.5" `, "mass", `"mass"`),
		"decimal commas":       replace(",", ";", ".", ","),
		"thousands points":     "name;size;mass\ncat;1,5;3.750\ndog;-2;4.000\ncat;;1.200,5\n",
		"thousands commas":     replace("3750", `"3,750"`, "4000", `"4,000"`, "1200", `"1,200`, ".5\n", ".5\"\n"),
		"aligned":              " name  size    mass\n cat   1.5\t3750 \n \"dog\"  -2    4000\n cat     ?  1200.5\n",
		"NumPy's header":       "# name size mass\ncat 1.5 3750\ndog -2 4000\ncat nan 1200.5\n",
		"title":                "Pets in 2024\n\n" + cleanTable,
		"padded title":         "Pets,,\n,,\n" + cleanTable,
		"comments":             "# Exported: Monday, 1 May\n# by me\n" + cleanTable + "# the end\n",
		"group names":          "Details,Values,\n" + cleanTable,
		"Excel's hint":         "sep=;\n" + replace(",", ";"),
		"code fence":           "```csv\n" + cleanTable + "```\n",
		"totals":               cleanTable + "Total,-0.5,8950.5\n",
		"units":                replace("3750", "3750 g", "4000", "4000 g", "1200.5", "1200.5 g"),
		"other spellings":      replace("cat,,", "CAT,n/a,", "-2", "(2)"),
	} {
		for _, chunkBytes := range []int{0, 1, 7} {
			table, err := tableOf(text, TableOptions{}, chunkBytes)
			if assert.NoError(t, err, name) {
				assert.Equal(t, want, cellsOf(table), name)
			}
		}
	}
}

func TestLayouts(t *testing.T) {
	for text, want := range map[string]string{
		"1,2\n3,4\n":                                        "1|2\n1|2\n3|4",
		"a,?,1\nb,2,3\nc,4,5\n":                             "1|2|3\n'a'|NaN|1\n'b'|2|3\n'c'|4|5",
		"1,5;2,5\n3;4\n":                                    "1|2\n1.5|2.5\n3|4",
		"x\n1,5\n2,5\n":                                     "x\n1.5\n2.5",
		"Report,,\n1,a,2\n3,b,4\n":                          "1|2|3\n1|'a'|2\n3|'b'|4",
		"x\n\"\"\n\n2\n":                                    "x\nNaN\n2",
		"x y\n1 2\n":                                        "x|y\n1|2",
		"city\nNew York\nOslo\nSan Jose\n":                  "1\n'city'\n'New York'\n'Oslo'\n'San Jose'",
		"1.  8 7\t\"a b\"\n2. 6 5\t\"c\"\n":                 "1|2|3|4\n1|8|7|'a b'\n2|6|5|'c'",
		"a b\tc\nNew York\t1\nLa Paz\t2\n":                  "a b|c\n'New York'|1\n'La Paz'|2",
		"x y\nr1 1 2\nr2 3 4\n":                             "1|x|y\n'r1'|1|2\n'r2'|3|4",
		",a,a\n0,1,2\n":                                     "1|a|a.1\n0|1|2",
		"zip,n\n02134,05\n10001,1.5\n":                      "zip|n\n'02134'|5\n'10001'|1.5",
		"v,n\n1.10,1\n1.1,2\nx,3\ny,4\n":                    "v|n\n'1.10'|1\n'1.1'|2\n'x'|3\n'y'|4",
		"g,n\nAA,1\nAa,2\nNone,None\n":                      "g|n\n'AA'|1\n'Aa'|2\n'None'|NaN",
		"kind,n\npartial,1\nannular,2\ntotal,4\n":           "kind|n\n'partial'|1\n'annular'|2\n'total'|4",
		"t,n\n\"a,\"\"b\"\"\r\nc\",1\n5\" disk,2\n":         "t|n\n'a,\"b\"\nc'|1\n'5\" disk'|2",
		"hue,ok\nred,y\nred,n\nblue,y\nred,n\nred,y\nred,y": "hue|ok\n'red'|'y'\n'red'|'n'\n'blue'|'y'\n'red'|'n'\n'red'|'y'\n'red'|'y'",
	} {
		table, err := tableOf(text, TableOptions{}, 0)
		if assert.NoError(t, err, text) {
			assert.Equal(t, want, cellsOf(table), text)
		}
	}
}

func TestTableOptions(t *testing.T) {
	gbk, err := simplifiedchinese.GBK.NewEncoder().String("密度,好瓜\n0.5,是\n")
	require.NoError(t, err)
	for _, c := range []struct {
		text string
		o    TableOptions
		want string
	}{
		{gbk, TableOptions{Encoding: "gbk"}, "密度|好瓜\n0.5|'是'"},
		{"1,2\n3,4\n", TableOptions{Header: WithHeader}, "1|2\n3|4"},
		{"a,b\nc,d\n", TableOptions{Header: NoHeader}, "1|2\n'a'|'b'\n'c'|'d'"},
		{"a;b\n1,234;1.234\n", TableOptions{Decimal: ','}, "a|b\n1.234|1234"},
		{"a,b\n-999.0,1\n2,gone\n", TableOptions{Missing: []string{"-999", "gone"}}, "a|b\nNaN|1\n2|NaN"},
	} {
		table, err := tableOf(c.text, c.o, 0)
		require.NoError(t, err)
		assert.Equal(t, c.want, cellsOf(table))
	}
}

func TestBadTablesNameTheCauseAndThePlace(t *testing.T) {
	packed := string(gzipOf(t, []byte(cleanTable)))
	for text, want := range map[string]string{
		"":                                      "is empty",
		"\n \n,,\n":                             "is empty",
		packed[:len(packed)-6]:                  "cut short",
		cleanTable + "cow,1\n":                  "line 5: the row has only 2 of the table's 3 columns",
		cleanTable + "\ncow,1,2,3":              "line 6: the row has 4 cells",
		cleanTable + "\"cow,1,2\n":              "line 5: a quote opens",
		cleanTable + "c\xf4w,1,2\n":             "line 5: the text is not UTF-8; name its encoding with --encoding",
		cleanTable + "\"cow,1,2\n\"pig\",3,4\n": "line 5: a quote opens",
		"PK\x03\x04":                            "Excel",
		"a\x00,\x00b\x00":                       "utf-16le",
		strings.Repeat("1,", maxTableColumns+1): "limit of 200000 columns",
	} {
		_, err := tableOf(text, TableOptions{}, 0)
		assert.ErrorContains(t, err, want)
	}
	_, err := tableOf("a,b\n", TableOptions{Header: WithHeader}, 0)
	assert.ErrorContains(t, err, "no rows")
	_, err = tableOf(cleanTable, TableOptions{Encoding: "klingon"}, 0)
	assert.ErrorContains(t, err, `--encoding "klingon" is unknown`)
	_, err = ReadTable(t.Context(), "-", TableOptions{Stdin: iotest.ErrReader(io.ErrClosedPipe)})
	assert.ErrorIs(t, err, io.ErrClosedPipe)
}

// endless repeats one byte for ever.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestAnEndlessRowIsRefused(t *testing.T) {
	for _, start := range []string{"", strings.Repeat("1,2\n", 100) + `3,"`} {
		_, err := ReadTable(t.Context(), "-", TableOptions{Stdin: io.MultiReader(strings.NewReader(start), endless('x'))})
		assert.ErrorContains(t, err, "limit of 16 MiB")
	}
}

func TestStrayWordsNeverMakeAColumnText(t *testing.T) {
	numbers := func(rows int, strays ...string) error {
		table, err := tableOf("x,y\r\n\r\n"+strings.Repeat("1,2\r\n", rows)+strings.Join(strays, ",2\r\n")+",2", TableOptions{}, 16)
		require.NoError(t, err)
		require.Equal(t, rows >= 19*len(strays) || len(strays) == 1, !table.columns[0].isText)
		require.Equal(t, rows+3, table.Line(rows))
		_, err = table.Numbers(0)
		return err
	}
	assert.EqualError(t, numbers(2, "about 5"), `standard input, line 5, column "x": "about 5" is not a finite number`)
	assert.ErrorContains(t, numbers(38, "inf", "#DIV/0!"), `line 41, column "x": "inf" is not a finite number (the first of 2 such cells)`)
	assert.ErrorContains(t, numbers(37, "a", "b"), "line 40")
	assert.ErrorContains(t, numbers(5, `"1,234"`), "--decimal")
}

func TestNumbersThatMayBeThousandsAreNotGuessedAt(t *testing.T) {
	read := func(text string, decimal byte) string {
		table, err := tableOf(text, TableOptions{Decimal: decimal}, 0)
		require.NoError(t, err)
		return fmt.Sprint(table.Numbers(0))
	}
	assert.Contains(t, read("a;b\n950;1.5\n1.200;2\n", 0), `"1.200" may have decimals or thousands`, "whatever the other columns have")
	assert.Contains(t, read("a;b\n950;1,5\n1,200;2\n", 0), `"1,200" may have decimals or thousands`)
	assert.Contains(t, read("a,b\n"+strings.Repeat("950,1.5\n1.200,2\n", 10), 0), `"1.200" may have decimals or thousands`)
	assert.Equal(t, read("a;b\n950;1.5\n1200;2\n", 0), read("a;b\n950;1,5\n1.200;2\n", 0))
	assert.Equal(t, read("a;b\n0;1.5\n1.2;2\n", 0), read("a;b\n0;1.5\n1.200;2\n", 0))
	assert.Contains(t, read("a;b\n950;1\n1.200;2\n", 0), `line 3, column "a": "1.200" may have decimals or thousands after its mark; name the decimal mark with --decimal`)
	assert.Equal(t, "[950 1200] <nil>", read("a;b\n950;1\n1.200;2\n", ','))
	assert.Contains(t, read("a;b\n1.200;2\n", 0), "--decimal")
	assert.Equal(t, "[950 1.2] <nil>", read("a,b\n950,1\n1.200,2\n", 0))
	assert.Equal(t, "[1.2] <nil>", read("a;b\n1.200;2.5\n", 0))
}

func TestAStrayWordInTheFirstRowMakesNoHeaderOfData(t *testing.T) {
	table, err := tableOf("oops,1,2,cat\n3,4,5,dog\n6,7,8,cat\n", TableOptions{}, 0)
	require.NoError(t, err)
	_, err = table.Numbers(0)
	assert.ErrorContains(t, err, `line 1, column "1": "oops"`)
}

func TestAColumnsTypeIsDecidedByAllItsCells(t *testing.T) {
	// Each column looks otherwise in the first megabyte.
	const rows = 12_000
	filler := strings.Repeat("z", 100)
	text := "a,b,c,d\n" + strings.Repeat("12,10001,,"+filler+"\n", rows) + strings.Repeat("x,02134,1.5,z\n", 1000)
	table, err := tableOf(text, TableOptions{}, 0)
	require.NoError(t, err)
	lines := strings.Split(cellsOf(table), "\n")
	assert.Equal(t, "'12'|'10001'|NaN|'"+filler+"'", lines[1])
	assert.Equal(t, "'x'|'02134'|1.5|'z'", lines[rows+1])
	codes, err := table.Numbers(1)
	require.NoError(t, err)
	assert.Equal(t, []float64{10001, 2134}, codes[rows-1:rows+1])
}

func TestWhatEncodingCSVWritesIsReadBack(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune{',', ';', '\t'}).Draw(t, "separator"), rapid.Bool().Draw(t, "crlf")
		require.NoError(t, w.Write([]string{"n", "text", "m"}))
		want := "n|text|m"
		for row := range rapid.IntRange(2, 20).Draw(t, "rows") {
			word := "<" + rapid.StringMatching("[a\"\n,;\t]{0,6}").Draw(t, "word") + strconv.Itoa(row) + ">"
			n := rapid.Float64Range(-1e30, 1e30).Draw(t, "n")
			require.NoError(t, w.Write([]string{fmt.Sprint(n), word, strconv.Itoa(row)}))
			want += fmt.Sprintf("\n%v|'%s'|%d", n, word, row)
		}
		w.Flush()
		table, err := tableOf(text.String(), TableOptions{}, rapid.IntRange(1, 64).Draw(t, "chunk"))
		require.NoError(t, err)
		require.Equal(t, want, cellsOf(table))
	})
}

func FuzzTable(f *testing.F) {
	for _, seed := range []string{cleanTable, "t\n\na;b\r\n\"x\"\"\r\";1,5\r", "1  \"a b\"\t2\n3 c 4 \n", "a,b\n01,$5\nx,6%\nTotal,5\n"} {
		f.Add(seed, uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, chunkBytes uint8) {
		whole, err := tableOf(text, TableOptions{}, 0)
		pieces, piecesErr := tableOf(text, TableOptions{}, int(chunkBytes)+1)
		require.Equal(t, fmt.Sprint(err), fmt.Sprint(piecesErr))
		if err == nil {
			require.Equal(t, cellsOf(whole), cellsOf(pieces))
			require.Equal(t, whole.Line(whole.Len()-1), pieces.Line(pieces.Len()-1))
		}
	})
}

// BenchmarkReadTable reads 100,000 rows of 50 numbers, with six decimals and with all their digits.
func BenchmarkReadTable(b *testing.B) {
	for name, decimals := range map[string]int{"short": 6, "long": -1} {
		b.Run(name, func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 2))
			var text []byte
			for range 100_000 {
				for range 50 {
					text = append(strconv.AppendFloat(text, random.NormFloat64(), 'f', decimals, 64), ',')
				}
				text[len(text)-1] = '\n'
			}
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				_, err := ReadTable(b.Context(), "-", TableOptions{Stdin: bytes.NewReader(text)})
				require.NoError(b, err)
			}
		})
	}
}
