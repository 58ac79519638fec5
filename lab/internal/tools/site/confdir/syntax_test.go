package confdir

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// FuzzReadSettings checks that a value which was read, then written as the lab writes it, reads the same.
func FuzzReadSettings(f *testing.F) {
	f.Add("A = \"x y\" b=c\\#d \\\n e=\\\\f # g\nInclude x\nH=")
	f.Fuzz(func(t *testing.T, text string) {
		for _, s := range splitStatements("f", text) {
			settings, err := s.settings()
			if err != nil {
				require.True(t, strings.HasPrefix(err.Error(), s.at.String()+": "), err)
				continue
			}
			require.NotEmpty(t, settings)
			for _, one := range settings {
				var conf slurm.Conf
				conf.Set("Key", one.Value)
				again, err := splitStatements("f", conf.Lines())[0].settings()
				require.NoError(t, err)
				require.Equal(t, Line{{"Key", one.Value, Place{"f", 1}}}, again)
			}
		}
	})
}

func TestReadsQuotesAsSlurmDoes(t *testing.T) {
	settings, err := statement{text: `A="x=1","y=2" B="p q" C+=a"b D=""`}.settings()
	require.NoError(t, err)
	require.Equal(t, Line{{Key: "A", Value: `"x=1","y=2"`}, {Key: "B", Value: "p q"}, {Key: "C", Value: `a"b`}, {Key: "D"}}, settings)
}
