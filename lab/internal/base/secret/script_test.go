package secret

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHidesSecretsAndNothingElseOnTheirLines(t *testing.T) {
	for _, script := range []string{
		`DB_PASS=s3cret`, `export PGPASSWORD='s3cret'`, `PASS=s3cret; go`, `local apiToken = "s3cret"`, `{"password": "s3cret", "user": "x"}`,
		`x=$(mysql -u me -ps3cret); mkdir -pv a`, `mysql -e "a; b" --password=s3cret`, `sshpass -p s3cret ssh -p22 host`,
		`x=$(curl -u me:s3cret) || exit`, `curl -H 'Authorization: Bearer s3crets3cret'`, `curl "https://me:s3cret@db/$x"`,
		`ipmitool -U me -P s3cret sel | grep -P x`, `login --token s3cret`, `run("tool --db password='s3cret'")`,
		"DB_PASS=s3cret\n[ \"$DB_PASS\" != \"\" ] || exit", "password = 's3cret'\nif password ~= nil then go() end",
	} {
		hidden, findings := Hide(script, true)
		assert.Equal(t, strings.NewReplacer("s3crets3cret", Removed, "s3cret", Removed).Replace(script), hidden)
		assert.Equal(t, []Finding{{Line: 1}}, findings, script)
	}
}

func TestHidesAPasswordGivenToACall(t *testing.T) {
	for _, script := range []string{
		`s.login("me", "s3cret")`, `get(url, auth=("me", 's3cret'))`, `HTTPBasicAuth(user, "s3cret")`, `conn.simple_bind_s(dn, "s3cret")`,
		`env:connect("db", "me", "s3cret", host)`, `DBI->connect($dsn, "me", "s3cret");`, `password = [[s3cret]]`,
	} {
		hidden, _ := Hide(script, false)
		assert.Equal(t, strings.ReplaceAll(script, "s3cret", Removed), hidden)
	}
	for _, script := range []string{`s.login("me", password)`, `s.connect(("host", 22))`, `s.login(user, "")`, `connect(host, port, db="main")`} {
		hidden, _ := Hide(script, false)
		assert.Equal(t, script, hidden)
	}
}

func TestLeavesLogicAlone(t *testing.T) {
	for _, script := range []string{
		`local bypass = "staff"`, `PASS=0`, `first_pass="cleanup"`, `COMPASS=north1`, `sort_key="gpu_a100_80gb"`, `token = "gpu"`,
		`TOKEN_LIMIT=5000`, `MAX_TOKENS=100000`, `secret_partition = "hidden"`, `PASSWORD_FILE=/etc/x`, `PASSWD=/etc/passwd`,
		`NEED_PASSWORD=yes`, `OLD_PWD=$PWD`, `DB_PASS="$(cat x)"`, `DB_PASS="a${X}b"`, `url = "https://me:%s@db/"`,
		`q = "password='" .. pw .. "'"`, `q = "api_key=" .. k .. "&x"`, `mysql -e x; mkdir -pv a`, `curl x | sort -u a:b`,
		`echo "the bearer certificate"`, `parse --token gpu`, `result = {pass = "allowed"}`,
	} {
		hidden, findings := Hide(script, true)
		assert.Equal(t, script, hidden)
		assert.Empty(t, findings, script)
	}
}

func TestKeepsAndNamesASecretThatTheScriptDecidesBy(t *testing.T) {
	for _, use := range []string{
		`if job.comment == db_pass then`, `[ "$1" = "$db_pass" ]`, `allowed[db_pass]`, `string.find(job.comment, db_pass)`,
		`job_desc.comment = db_pass`, `case $db_pass in`,
	} {
		script := "db_pass=\"s3cret\"\n" + use
		hidden, findings := Hide(script, true)
		assert.Equal(t, script, hidden)
		assert.Equal(t, []Finding{{1, "db_pass"}}, findings, use)
	}
}

func TestTellsFilesByWholeWords(t *testing.T) {
	for name, want := range map[string]bool{
		"lib/db_secrets.sh": true, ".pgpass": true, "db.password": true, "bypass.lua": false, "credits.lua": false, "token_check.sh": false,
	} {
		assert.Equal(t, want, IsNamedAsSecret(name), name)
	}
}
