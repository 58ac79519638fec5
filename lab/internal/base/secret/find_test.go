package secret

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestImportAndEvidenceFindTheSame(t *testing.T) {
	const planted = "Zq8plantedXw4Kd93mTr"
	for _, line := range []string{
		`mysql -u me -p@`, `mysqldump -p'@' db`, "mariadb -u me \\\n  -p@ db", `curl -u me:@ x`, `curl -sSu "me:@" x`, `curl --user=me:@`,
		`ipmitool -U me -P @ sel`, `sshpass -p @ ssh x`, `sshpass -v -p@ ssh x`, `DB_PWD=@`, `export MYSQL_PWD="@"`, `: ${DB_PASS:-@}`,
		`curl https://hooks.slack.com/services/T0/B0/@`, `curl https://discord.com/api/webhooks/12/@`, `curl https://chat.example/hooks/@`,
		`curl -H "PRIVATE-TOKEN: @" x`, `curl -H 'X-Api-Key: @'`, `curl -H X-SLURM-USER-TOKEN:@ x`, `curl -H "Authorization: @"`,
		`curl -H Authorization: Bearer @ x`, `curl "https://x/?a=1&token=@&b=2"`, `git clone https://@` + "\x00" + `example/x`,
		`password: @`, `password = @`, `StoragePass=@`, `SLURM_JWT=@`, `CLIENTSECRET=@`, `MYPASS=@`, `tool --secret @`, `tool --api-key @`,
		`tool -token @`, `setenv DB_PASS @`, `aws configure set aws_secret_access_key @`, `MUNGE:@:`, `echo ghp_@`, `echo glpat-@`,
		`redis-cli -a @ ping`, `ldapsearch -x -w @`, `docker login -u me -p @ x`, `smbclient -U me%@ //x`, `openssl enc -passin pass:@`,
		`machine x login me password @`, `mysql -e "CREATE USER a IDENTIFIED BY '@'"`, `echo me:@ | chpasswd`,
		`sbatch --export=ALL,HF_TOKEN=@ job.sh`, `sbatch --wrap 'mysql -p'\''@'\'' db'`, `exec sh -c 'mysql -p''@'' db'`,
		`curl -d "{\"password\": \"@\"}"`, `# don't use mysql -p'@'`,
	} {
		line = strings.NewReplacer("@", planted, "\x00", "@").Replace(line)
		hidden, findings := Hide(line, true)
		assert.NotContains(t, hidden, planted)
		assert.Len(t, findings, 1, line)
		assert.NotContains(t, new(Redactor).String(line), planted)
		assert.NotContains(t, new(Redactor).String("   SubmitLine=sbatch --wrap "+line+"\n"), planted)
	}
	for _, line := range []string{
		`os.execute("curl -H 'PRIVATE-TOKEN: @' x")`, `run(["mysql", "-u", "me", "-p@"])`, `run(["sshpass", "-p", "@", "ssh"])`,
		`run(['tool', '--password', '@'])`, `dsn = "host=db password=@"`, `-- password: @`, `h["X-Auth-Token"] = "@"`,
		`my $password = "@";`, `$db{password} = '@';`, `os.execute([[tool --password @ -v]])`,
	} {
		hidden, _ := Hide(strings.ReplaceAll(line, "@", planted), false)
		assert.Equal(t, strings.ReplaceAll(line, "@", Removed), hidden)
		assert.NotContains(t, new(Redactor).String(strings.ReplaceAll(line, "@", planted)), planted)
	}
}

func TestCodeIsNoSecret(t *testing.T) {
	for _, line := range []string{
		`password = read_password(file)`, `local n = password:len()`, `os.execute("mysql -p" .. pw .. " db")`, `connect(password=db_password)`,
		`log("wrong password: try again")`, `run(["tool", "--password", password])`, `log("password: " .. p)`, `print("Password:", p)`,
		`log("user %s password expired", u)`, `log("the user has no password set")`, `log("could not set password for him")`,
		`run(["sshpass", "-p", pw, "ssh"])`, `q = "a password=\"" .. p .. "\" b"`, `u = "http://me:"..pw.."@db"`,
	} {
		hidden, _ := Hide(line, false)
		assert.Equal(t, line, hidden)
	}
	for _, line := range []string{
		`read -p "Password: " p`, `psql --no-password accounts`, `mysql -p db`, `echo "$user:$password:$uid"`, `echo "$P" | sudo -S true`,
		`: "${DB_PASS:?missing}"`, `: ${DB_PASS:-}`, `getent passwd | cut -d: -f1`, `cp /etc/passwd /tmp`, `systemctl status mysql --no-pager`,
	} {
		hidden, _ := Hide(line, true)
		assert.Equal(t, line, hidden)
	}
}

func TestAPasswordInAURLMayHoldAQuote(t *testing.T) {
	assert.Equal(t, "http://me:"+redacted+"@db", new(Redactor).String("http://me:a'b@db"))
}

func TestTheEndOfAPrivateKey(t *testing.T) {
	assert.Equal(t, "output:\n"+redacted+"  -----END PRIVATE KEY-----", new(Redactor).String("output:\n  AAAA\n  BB==\n  -----END PRIVATE KEY-----"))
}

func FuzzNoTextBreaksTheSearch(f *testing.F) {
	for _, seed := range []string{`password="\`, `mysql -p'`, `token:`, "curl -u a:\\\n", `${PASS:-}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, v := range find(text, false) {
			assert.True(t, v.whole.from <= v.from && v.from < v.to && v.to <= len(text) && v.whole.to <= len(text), "%+v", v)
		}
	})
}
