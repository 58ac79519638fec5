package secret

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatLooksLikeASecret(t *testing.T) {
	for text, want := range map[string]string{
		"StoragePass=abc\nStorageUser=slurm":           "StoragePass=X\nStorageUser=slurm",
		"ProfileInfluxDBPass     = abc":                "ProfileInfluxDBPass     = X",
		`local password = "two words" -- why`:          "local password = X -- why",
		`{"api_key": "abc", "n": 1}`:                   `{"api_key": X, "n": 1}`,
		"SLURM_JWT=abc":                                "SLURM_JWT=X",
		"got eyJhbGciOiJIUzI1NiJ9.eyJhIjoxfQ.c-2_g ok": "got X ok",
		"MUNGE:AwQFAADoHbeZ+0/abcdefgh=:":              "MUNGE:X:",
		"tool --password abc -v":                       "tool --password X -v",
		"-H 'Authorization: Bearer abc' -s":            "-H 'Authorization: Bearer X' -s",
		"JobCompLoc=https://me:p@ss@db.example/jobs":   "JobCompLoc=https://me:X@db.example/jobs",
		"-----BEGIN RSA PRIVATE KEY-----\nAA+\nBB=\n-": "-----BEGIN RSA PRIVATE KEY-----X-",
	} {
		assert.Equal(t, strings.ReplaceAll(want, "X", redacted), new(Redactor).String(text))
	}
}

func TestOrdinaryLinesStay(t *testing.T) {
	for _, text := range []string{
		"AccountingStoragePass   = (null)",
		"AuthAltParameters=jwt_key=/etc/slurm/jwt.key",
		"error: auth/jwt: auth_p_verify: token is expired",
		"error: _parse_next_key: Parsing error at unrecognized key: Prolg",
		"JobCompLoc=http://db.example:9200/jobs",
	} {
		assert.Equal(t, text, new(Redactor).String(text))
	}
}

func TestLearnedPasswordsGoEverywhere(t *testing.T) {
	var r Redactor
	r.LearnSettings("StoragePass=hunter22\nAccountingStoragePass=/run/munge/socket\nJobCompPass=slurm\n")
	assert.Equal(t, "slurm sent "+redacted+" to /run/munge/socket", r.String("slurm sent hunter22 to /run/munge/socket"))
}

func TestAKeyIsFoundInEveryForm(t *testing.T) {
	key := make([]byte, 128)
	_, _ = rand.NewChaCha8([32]byte{}).Read(key)
	var r Redactor
	r.AddKey(key)
	encoded := base64.StdEncoding.EncodeToString(key)
	for _, form := range []string{
		string(key), hex.EncodeToString(key), strings.ToUpper(hex.EncodeToString(key)), encoded, encoded[:76], encoded[76:],
		base64.URLEncoding.EncodeToString(key),
	} {
		assert.Equal(t, "<"+redacted+">", r.String("<"+form+">"))
	}
	for _, before := range []string{"a", "ab"} {
		within := base64.StdEncoding.EncodeToString(append([]byte(before), key...))
		assert.LessOrEqual(t, len(r.String(within)), len(redacted)+4)
	}
}

func TestASecretOfACommandLineGoesEverywhere(t *testing.T) {
	var r Redactor
	r.Learn("SubmitLine=sbatch --export=ALL,DB_PWD=hunter22,N=1 job.sh\nerror: token: expired\n")
	assert.Equal(t, "sent "+redacted+", which has expired", r.String("sent hunter22, which has expired"))
	assert.Equal(t, "SubmitLine=sbatch job.sh --password "+redacted+" -v", r.String("SubmitLine=sbatch job.sh --password two words -v"))
	assert.Equal(t, "mysql -p"+redacted+" db", r.String("mysql -pa&b;c db"))
}

func TestUsersBecomeNumbers(t *testing.T) {
	var r Redactor
	r.AddUser("ann", 1)
	r.AddUser("ann.Lee", 2)
	assert.Equal(t, `[user 1](1001) cannot plan /home/[user 2]|[user 1]_lab "a\n[user 1]" [user 2]`,
		r.String(`ann(1001) cannot plan /home/ann.Lee|ann_lab "a\nann" ann.lee`))
}
