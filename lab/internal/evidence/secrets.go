package evidence

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// commonUsers are in every lab, and so say nothing of a site.
var commonUsers = []string{"root", "slurm", "alice", "bob"}

// siteUsers lists the users of a lab that has, or had, a site's accounts or database. Those with a login come first.
func (s Source) siteUsers(ctx context.Context, hosts []observed.Host, description []byte) ([]string, error) {
	files, err := s.copyTree(ctx, hosts, 5, volume.SiteUsersFile)
	if err != nil {
		return nil, err
	}
	p := s.Plan
	// Another process may have reset the lab to other accounts.
	if stored, err := plan.Parse(description); err == nil {
		p = stored
	}
	noted, isNoted := files[path.Base(volume.SiteUsersFile)]
	if !isNoted && p.Config.Accounts == "" && p.Database == nil {
		return nil, nil
	}
	// Accounting also knows those who were added since.
	var present []byte
	if err = s.WhyNotAsk(ctx, plan.Slurmdbd); err == nil {
		present, err = s.Hosts.Query(ctx, nil, "sacctmgr", "--noheader", "--parsable2", "show", "user", "withdeleted", "format=user")
	}
	names := slices.Clone(p.Config.Users)
	// A lab of an earlier release has no note, and nor has one whose load was cut short.
	if err != nil && !isNoted && p.Database != nil {
		dumped, dumpErr := p.Database.Users(ctx, p.Database.Path)
		if dumpErr != nil {
			return nil, fmt.Errorf("list the site's users: %w", errors.Join(err, dumpErr))
		}
		names = append(names, dumped...)
	}
	for _, user := range slices.Concat(p.Users, p.FormerUsers) {
		names = append(names, user.Name)
	}
	return slices.Concat(names, accounts.Users(p.Config.Accounts), strings.Split(string(noted)+string(present), "\n")), nil
}

func (e *bundle) hideUsers(names []string) {
	seen := map[string]bool{}
	for _, name := range names {
		if name == "" || seen[name] {
			continue
		}
		if seen[name] = true; !slices.Contains(commonUsers, name) {
			e.secrets.AddUser(name, len(seen))
		}
	}
}

// learnSecrets looks where a secret stands beside its name, so that it is also known where it stands alone.
func (e *bundle) learnSecrets() {
	// Jobs that are submitted from this machine get its environment.
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		e.secrets.Learn(fmt.Sprintf("%s='%s'", name, value))
	}
	e.secrets.Learn(string(e.files["queue.txt"]))
	for _, record := range e.records {
		e.secrets.Learn(record.SubmitLine)
	}
	for _, job := range e.failed {
		e.secrets.Learn(string(job.script) + "\n" + strings.Join(job.texts, "\n"))
	}
	for _, f := range e.failures {
		e.secrets.Learn(strings.Join([]string{f.Test, f.Check, f.Message, f.Log, f.Source}, "\n"))
	}
}
