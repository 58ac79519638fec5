package sqldump

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// recorded is what "mariadb-dump --databases slurm_acct_db" wrote in a lab with Slurm 24.11.
func recorded(t *testing.T) string {
	text, err := os.ReadFile("testdata/24.11.sql")
	require.NoError(t, err)
	return string(text)
}

func saved(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func zipped(t *testing.T, text string) string {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, err := writer.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return out.String()
}

func statements(t *testing.T, path string) string {
	found, err := Scan(t.Context(), path)
	require.NoError(t, err)
	assert.Equal(t, []string{"aurora"}, found.Clusters)
	var out strings.Builder
	require.NoError(t, found.Copy(t.Context(), &out, path))
	return out.String()
}

func TestADumpReadsTheSameHoweverItWasSaved(t *testing.T) {
	text := recorded(t)
	clean := statements(t, saved(t, "a.sql", text))
	assert.Contains(t, clean, "INSERT INTO `aurora_job_table`")
	assert.NotContains(t, clean, "\nUSE ")
	assert.NotContains(t, clean, "CREATE DATABASE")
	assert.Equal(t, strings.Count(text, "\n"), strings.Count(clean, "\n"), "errors must have the file's line numbers")

	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	for name, form := range map[string]string{"a.sql.gz": zipped(t, text), "bom": "\ufeff" + text, "wide": wide, "crlf": strings.ReplaceAll(text, "\n", "\r\n")} {
		assert.Equal(t, clean, strings.ReplaceAll(statements(t, saved(t, name, form)), "\r", ""), name)
	}
}

func TestOnlySlurmsDatabaseIsTaken(t *testing.T) {
	long := "INSERT INTO t VALUES ('" + strings.Repeat("USE `x`;", 1<<16) + "');\n"
	text := recorded(t) + long + "USE `mysql`;\nDROP TABLE user;\n" + long
	assert.True(t, strings.HasSuffix(statements(t, saved(t, "all.sql", text)), "\n"+long+"\n\n\n"))
}

func TestWhatIsNoWholeDumpIsRefused(t *testing.T) {
	text := recorded(t)
	for _, test := range []struct{ name, text, cause string }{
		{"half.sql", text[:len(text)/2], "cut short"},
		{"half.sql.gz", zipped(t, text)[:2000], "unexpected EOF"},
		{"zipped.sql", zipped(t, text), "end in .gz"},
		{"empty.sql", "", "not an SQL dump"},
		{"accounts.cfg", "Cluster - 'aurora'\n", "belongs under accounts"},
		{"two.sql", text + strings.ReplaceAll(text, "slurm_acct_db", "other"), "slurm_acct_db and other"},
	} {
		_, err := Scan(t.Context(), saved(t, test.name, test.text))
		assert.ErrorContains(t, err, test.cause, test.name)
	}
	_, err := Scan(t.Context(), t.TempDir())
	assert.ErrorContains(t, err, "not a regular file")
}

// withoutComments and compact are the recorded dump as --skip-comments and --compact write it.
func withoutComments(t *testing.T) string {
	return regexp.MustCompile(`(?m)^--.*\n`).ReplaceAllString(recorded(t), "")
}

func compact(t *testing.T) string {
	return regexp.MustCompile(`(?m)^(--.*|/\*M?!\d+ .*(@OLD_|SET NAMES|ABLE KEYS).*|DROP TABLE.*|(UN)?LOCK TABLES.*|)\n`).ReplaceAllString(recorded(t), "")
}

func TestADumpIsRefusedWhereverItWasCut(t *testing.T) {
	// The rows, and all but the first column of a table, add only time.
	filler := regexp.MustCompile(`(?m)^(  .*,|\(.*\),)\n`)
	for name, text := range map[string]string{"plain": recorded(t), "no comments": withoutComments(t), "compact": compact(t)} {
		text = filler.ReplaceAllString(text, "")
		found, err := Scan(t.Context(), saved(t, "whole.sql", text))
		require.NoError(t, err, name)
		assert.Equal(t, name == "compact", found.Compact, name)

		// The lab looks at the rows of a compact dump's last table.
		end := strings.LastIndex(text, "SET @OLD_AUTOCOMMIT") - len("\n")
		if !found.Compact {
			end = strings.LastIndex(text, ";")
		}
		path := saved(t, "cut.sql", text)
		for at := end - 1; at >= 0; at-- {
			if text[at] == '\n' && text[max(0, at-1)] == ';' || at%211 == 0 || at > end-100 {
				require.NoError(t, os.Truncate(path, int64(at)))
				_, err := Scan(t.Context(), path)
				require.Error(t, err, "%s, cut after %q", name, text[max(0, at-80):at])
			}
		}
	}
	text := compact(t)
	_, err := Scan(t.Context(), saved(t, "a.sql", strings.ReplaceAll(text[:strings.LastIndex(text, "'bob'")+3], "SET @OLD_AUTOCOMMIT", "SET @a")))
	assert.ErrorContains(t, err, "ends inside the statement of line")
}

func TestWhatConcernsTheSitesServerIsLeftOut(t *testing.T) {
	const kept = "DELIMITER ;;\n/*!50003 CREATE*/ /*!50003 TRIGGER t BEFORE INSERT ON user_table FOR EACH ROW BEGIN\n" +
		"-- it's ours\nSET @a = 'x;;\nUSE other;\n';\nSET GLOBAL max_connections = 9; /* don't */\nEND */;;\nDELIMITER ;\n"
	for _, statement := range []string{
		"SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ '3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5,\n4e11fa47-71ca-11e1-9e33-c80aa9429562:1-9';\n",
		"SET GLOBAL gtid_slave_pos='0-1-5';\n", "CHANGE MASTER TO MASTER_LOG_FILE='bin.000002', MASTER_LOG_POS=4;\n",
		"/*!50106 CREATE*/ /*!50106 EVENT `e` ON SCHEDULE EVERY 1 DAY DO\nDELETE FROM txn_table */ ;\n",
	} {
		text := strings.ReplaceAll(recorded(t)+statement+kept, "\n", "\r\n")
		want := statements(t, saved(t, "a.sql", recorded(t))) + strings.Repeat("\n", strings.Count(statement, "\n")) + kept
		assert.True(t, want == statements(t, saved(t, "b.sql", text)), statement)
	}
	assert.Contains(t, statements(t, saved(t, "c.sql", recorded(t)+"CREATE DEFINER=`slurm`@`%` PROCEDURE p() SELECT 1;\n")), "\nCREATE  PROCEDURE p()")
}

func TestTheLabIsOneOfTheDumpsClusters(t *testing.T) {
	one, two := Contents{Clusters: []string{"a"}}, Contents{Clusters: []string{"a", "b"}}
	name, err := one.Cluster("")
	assert.Equal(t, "a", name, err)
	name, err = two.Cluster("B")
	assert.Equal(t, "B", name, err)
	_, err = two.Cluster("")
	assert.ErrorContains(t, err, "clusters a, b")
	_, err = one.Cluster("lab")
	assert.ErrorContains(t, err, "has only a")
}

func TestUsersAreThoseOfTheDumpThatWasScanned(t *testing.T) {
	for _, text := range []string{recorded(t), strings.NewReplacer("VALUES\n(", "VALUES (", "),\n(", "),(").Replace(recorded(t))} {
		path := saved(t, "a.sql", text)
		found, err := Scan(t.Context(), path)
		require.NoError(t, err)
		names, err := found.Users(t.Context(), path)
		require.NoError(t, err)
		assert.Equal(t, []string{"alice", "bob", "root"}, names)

		_, err = found.Users(t.Context(), saved(t, "a.sql", strings.ReplaceAll(text, "'bob'", "'carol'")))
		assert.ErrorContains(t, err, "has changed")
	}
}
