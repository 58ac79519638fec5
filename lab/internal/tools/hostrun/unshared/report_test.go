package unshared

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestReport(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	t.Setenv("HOME", top+"/home")
	for _, folder := range []string{"work", "work2", "my data/sub", "home/.tool/work/1f", "home/.tool/test", "home/other"} {
		require.NoError(t, os.MkdirAll(filepath.Join(top, folder), 0o700))
	}
	require.NoError(t, os.Symlink("../work2", top+"/work/out"))
	require.NoError(t, os.Symlink("work", top+"/link"))
	cfg := lab.Config{HostFolders: []string{top + "/work"}, Shared: []string{"/projects"}}
	reportOf := func(folders ...string) string {
		var uses []use
		for _, folder := range folders {
			folder = strings.Replace(folder, "@", top, 1)
			uses = append(uses, use{"10", folder}, use{"9", folder})
		}
		_, text, _ := strings.Cut(strings.ReplaceAll(report(uses, cfg, "run"), top, "@"), "\n    ")
		return text
	}

	assert.Empty(t, reportOf("@/work", "@/work/removed", "/dev", "/shared/x", "/projects"))
	for folder, want := range map[string]string{
		"@/work2":         "@/work2\nTo mend it: run --share @/work2",
		"@/work2/removed": "@/work2/removed\nTo mend it: run --share @/work2",
		"@/work/out":      "@/work/out\nTo mend it: run --share @/work2",
		"@/home/new":      "@/home/new (make it first: it does not exist on this machine)\nTo mend it: run --share @/home/new",
		"@/link":          "@/link (it leads through a link: give jobs the real path, under @/work)",
		"/usr/share":      "/usr/share (the lab needs its own folder there: use another one)",
	} {
		assert.Equal(t, "jobs 9, 10: "+want, reportOf(folder))
	}
	assert.Regexp(t, `run --share '@/my data'$`, reportOf("@/my data/sub", "@/my data"))
	assert.Regexp(t, `run --share @/home/.tool --share @/home/other$`, reportOf("@/home/.tool/work/1f", "@/home/.tool/test", "@/home/other"))
}

func TestUsedByScript(t *testing.T) {
	own, home := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	for _, folder := range []string{"my runs", "work", "env"} {
		require.NoError(t, os.Mkdir(filepath.Join(home, folder), 0o700))
	}
	cfg := lab.Config{HostFolders: []string{home + "/work"}, HostMounts: []lab.HostMount{{Target: home + "/env"}}}
	script := filepath.Join(own, "job.sh")
	for text, want := range map[string][]string{
		"exec >" + own + "/$SLURM_JOB_ID.out":            {own},
		`tool "~/my runs/new/out"`:                       {home + "/my runs"},
		". ~/.bashrc; ~/env/python >~/work/out /usr/bin": nil,
		"# " + own + "\nexport PATH=" + own:              nil,
	} {
		require.NoError(t, os.WriteFile(script, []byte(strings.ReplaceAll(text, "~", home)), 0o600))
		assert.Equal(t, want, UsedByScript(script, func() lab.Config { return cfg }), text)
	}
}

func TestIntervalFollowsMinJobAge(t *testing.T) {
	for age, want := range map[string]time.Duration{"10": 5 * time.Second, "0": time.Minute, "3600": time.Minute} {
		assert.Equal(t, want, Interval(lab.Config{Conf: lab.Conf{Slurm: lab.Settings{"minjobage": {age}}}}))
	}
}
