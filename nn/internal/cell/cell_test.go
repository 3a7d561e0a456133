package cell

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/adjoint/adjoint/internal/property"
)

func TestNumbersThatSpeakForThemselves(t *testing.T) {
	for text, want := range map[string]float64{
		"0": 0, "12": 12, "-12.5": -12.5, "+3": 3, ".5": 0.5, "3504.": 3504, "1.5e3": 1500, "15.00E0": 15, "007": 7,
		"12,5": 12.5, "0,123": 0.123, "0.123": 0.123, "1234,567": 1234.567, "1234.567": 1234.567, "1,5E-3": 0.0015,
		"1,234.5": 1234.5, "1.234,5": 1234.5, "1,234,567": 1234567, "1.234.567": 1234567, "1\u00a0234,5": 1234.5, "1'234.5": 1234.5,
		"\u22125": -5, "(12.5)": -12.5, "12.5-": -12.5, "３９．１": 39.1, "0.12345678901234567": 0.12345678901234567,
	} {
		for _, mark := range []Mark{Unknown, Point, Comma} {
			got, ok := Number(text, mark)
			assert.True(t, ok, text)
			assert.Equal(t, want, got, "%s with mark %q", text, mark)
		}
	}
}

func TestWordsThatAreNotNumbers(t *testing.T) {
	for _, text := range []string{"", "-", ".", "e5", "1e", "inf", "NaN", "1e999", "0x10", "1_000", "--5", "(-5)", "1,2,3", "1.2.3", "31.01.2024", "2024-01-31", "12 34", "1,23.4", "5 kg"} {
		for _, mark := range []Mark{Unknown, Point, Comma} {
			_, ok := Number(text, mark)
			assert.False(t, ok, "%s with mark %q", text, mark)
		}
	}
}

func TestTheMarkDecidesOnlyAmbiguousNumbers(t *testing.T) {
	p := NewParser(false, nil, "", nil)
	for _, c := range []struct {
		text string
		mark Mark
		want float64
	}{{"1,234", Point, 1234}, {"1,234", Comma, 1.234}, {"1.234", Point, 1.234}, {"1.234", Comma, 1234}, {"1.234", Unknown, 1.234}} {
		got, err := p.Parse(c.text, c.mark)
		require.NoError(t, err)
		assert.Equal(t, c.want, got, c)
		assert.Equal(t, Unknown, MarkOf(c.text))
	}
	_, err := p.Parse("1,234", Unknown)
	assert.ErrorIs(t, err, ErrAmbiguous)
}

func TestNumbersHaveTheBitsThatStrconvGives(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?[0-9]{1,18}(\.[0-9]{0,18})?(e-?[0-9]{1,2})?`).Draw(t, "text")
		want, err := strconv.ParseFloat(text, 64)
		require.NoError(t, err)
		got, ok := Number(text, Point)
		require.True(t, ok)
		require.Equal(t, math.Float64bits(want), math.Float64bits(got))
	})
}

func TestPrefixRoundsAsStrconvDoes(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	for i := range 200_000 {
		v := random.NormFloat64() * math.Pow10(random.IntN(24)-10)
		text := strconv.FormatFloat(v, "fe"[i%2], random.IntN(24)-1, 64)
		if i%5 == 0 { // halfway between two floats, or nearly
			text = fmt.Sprintf("%d.%s", 1<<49+random.Int64N(1<<48), []string{"0625", "1875", "0626", "0624"}[random.IntN(4)])
		}
		if got, size := Prefix(text+",12345678", Point); size > 0 {
			taken++
			if want, _ := strconv.ParseFloat(text, 64); size != len(text) || math.Float64bits(got) != math.Float64bits(want) {
				t.Fatalf("%s gave %v and took %d bytes", text, got, size)
			}
		}
	}
	assert.Greater(t, taken, 120_000)
}

func TestUnits(t *testing.T) {
	for text, want := range map[string]float64{"$1,200.50": 1200.5, "-$5": -5, "5 €": 5, "12%": 12, "3.5 kg": 3.5, "3.5kg": 3.5, "2 m": 2, "4e3 mm": 4000} {
		p := NewParser(false, nil, UnitOf(text), nil)
		got, err := p.Parse(text, Point)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	assert.Empty(t, UnitOf("12A"))
	p := NewParser(false, nil, "kg", nil)
	_, err := p.Parse("5 g", Point)
	assert.ErrorContains(t, err, `"5 g" is not a finite number`)
}

func TestIndexPrefersExactTextAndRefusesToGuess(t *testing.T) {
	index := Index{List: []string{"AA", "Aa", "Adelie", "12", "007"}, Key: ValueKey}
	for text, want := range map[string]int{"Aa": 1, "aa": -1, "ADELIE.": 2, "Ａdelie": 2, "12.0": 3, "7": 4, "other": -1} {
		assert.Equal(t, want, index.Find(text), text)
	}
	assert.Equal(t, NameKey("bill_length_mm"), NameKey("Bill Length MM"))
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"-12.5", "1.234,5", "(1 234)", "$5", "３", "1e5 kg", "0.00012345678901234567", "1.234567890123456789e-05"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if v, size := Prefix(text, Point); size > 0 {
			want, err := strconv.ParseFloat(text[:size], 64)
			require.NoError(t, err)
			require.Equal(t, want, v)
		}
		for _, mark := range []Mark{Unknown, Point, Comma} {
			if v, ok := Number(WithoutUnit(text, UnitOf(text)), mark); ok {
				again, ok := Number(Format(v), Point)
				require.True(t, ok)
				require.Equal(t, v, again)
			}
		}
	})
}
