package requests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

func policy(t *testing.T, widest string) Policy {
	row := make([]string, len(accounts.QOSColumns(slurm.V2605)))
	row[0] = "normal"
	normal := strings.Join(row, "|")
	for i, column := range accounts.QOSColumns(slurm.V2605) {
		row[i] = map[string]string{"Name": "wide", "MaxTRESPerJob": widest}[column]
	}
	db, err := accounts.Read(slurm.V2605, `Cluster - 'lab':QOS='normal'
Parent - 'root'
Account - 'science':GrpTRES=mem=2G
Account - 'arts'
Parent - 'science'
Account - 'physics':QOS='+wide'
Parent - 'arts'
User - 'bob':MaxJobs=2
Parent - 'physics'
User - 'alice'
User - 'carol'`, normal+"\n"+strings.Join(row, "|"))
	require.NoError(t, err)
	return Policy{Users: []string{"bob", "alice", "carol"}, Holders: db.Holders(), Partitions: []PartitionPolicy{
		{Name: "main", Limits: []accounts.Limit{{Name: "MaxWallDurationPerJob", Value: 60}}}, {Name: "gpu"},
	}}
}

func lines[T fmt.Stringer](all []T) (texts []string) {
	for _, each := range all {
		texts = append(texts, each.String())
	}
	return texts
}

func trialsOf(s *Site) []Trial { return append(s.ByEachUser(), s.InEachPlace()...) }

func TestOneUserOfEachKindTriesEveryPlace(t *testing.T) {
	p := policy(t, "")
	asked := lines(trialsOf(NewSite(p, p, nil)))
	assert.Subset(t, asked, []string{
		"bob", "bob --partition=gpu", "bob --partition=gpu --account=arts --time=1",
		"alice --partition=gpu --account=physics --qos=wide --time=1", "carol --time=1",
	})
	assert.Equal(t, 1, strings.Count(strings.Join(asked, "\n"), "carol"), "carol is like alice")

	other := p
	other.Groups = map[string][]string{"carol": {"club"}}
	assert.Contains(t, lines(trialsOf(NewSite(p, other, nil))), "carol --partition=gpu")
	assert.Contains(t, lines(trialsOf(NewSite(p, p, []string{"carol"}))), "carol --partition=gpu")
}

func TestEdgesAreAskedWhereTheLimitApplies(t *testing.T) {
	before, after := policy(t, "gres/gpu:a100=4"), policy(t, "gres/gpu:a100=2")
	site := NewSite(before, after, nil)
	trials := trialsOf(site)
	for i, trial := range trials {
		// The QOS wide works only in gpu, and the partition main only for alice.
		if place := trial.Named; place.Account != "" && (place.Partition == "gpu" || place == Place{"main", "physics", ""}) {
			trials[i].Started = []Place{place}
		}
	}
	const wide = "alice --partition=gpu --account=physics --qos=wide --gpus=a100:"
	assert.ElementsMatch(t, []string{
		"alice --partition=main --account=physics --time=60", "alice --partition=main --account=physics --time=61",
		"alice --partition=main --account=physics --mem=2048M --time=1", "alice --partition=main --account=physics --mem=2049M --time=1",
		"bob --partition=gpu --account=arts --array=1-2 --time=1", "bob --partition=gpu --account=arts --array=1-3 --time=1",
		wide + "2 --time=1", wide + "3 --time=1", wide + "4 --time=1", wide + "5 --time=1",
	}, lines(site.Edges(trials)))
}
