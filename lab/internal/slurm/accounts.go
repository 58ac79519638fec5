package slurm

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/message"
)

// ErrNothingToDo matches the failure of a sacctmgr that found all as it was asked to be.
var ErrNothingToDo = errors.New("sacctmgr had nothing to do")

type nothingToDo struct{ error }

func (e nothingToDo) Unwrap() []error { return []error{e.error, ErrNothingToDo} }

var complaint = regexp.MustCompile(`(?m)^ *(sacctmgr: error|Error)\b`)

// Sacctmgr changes accounting, with no question asked.
func (c *Client) Sacctmgr(ctx context.Context, words ...string) error {
	out, err := c.run(ctx, append([]string{"sacctmgr", "--immediate"}, words...)...)
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%w%s", err, message.Indented(string(out))) // Many of its complaints go to standard output.
	// The first line names the command, whose words are the user's.
	if _, said, _ := strings.Cut(err.Error(), "\n"); strings.Contains(said, "Nothing ") && !complaint.MatchString(said) {
		return nothingToDo{err}
	}
	return err
}

// Accounts are the names of all accounts.
func (c *Client) Accounts(ctx context.Context) ([]string, error) {
	out, err := c.run(ctx, "sacctmgr", "--noheader", "--parsable2", "show", "account", "format=account")
	return strings.Fields(string(out)), err
}

// MembersOf are the users who have an association with an account.
func (c *Client) MembersOf(ctx context.Context, account string) ([]string, error) {
	out, err := c.run(ctx, "sacctmgr", "--noheader", "--parsable2", "show", "association", "account="+account, "format=user")
	return strings.Fields(string(out)), err
}

// KnownAccounts lists the associations and QOS that the controller has learnt of, which is a moment after slurmdbd.
func (c *Client) KnownAccounts(ctx context.Context) (string, error) {
	out, err := c.run(ctx, "scontrol", "show", "assoc_mgr", "flags=assoc,qos")
	return string(out), err
}

// HasAssociation fails unless the controller knows one. With no user it is that of the account itself.
func (c *Client) HasAssociation(ctx context.Context, account, user string) error {
	account = strings.ToLower(account) // as Slurm stores it
	argv := []string{"scontrol", "show", "assoc_mgr", "flags=assoc", "accounts=" + account}
	if user != "" {
		argv = append(argv, "users="+user)
	}
	out, err := c.run(ctx, argv...)
	if err != nil {
		return err
	}
	wanted := "Account=" + account + " UserName= "
	if user != "" {
		wanted = "Account=" + account + " UserName=" + user + "("
	}
	if !strings.Contains(string(out), wanted) {
		return fmt.Errorf("it has no association of the account %s and the user %q", account, user)
	}
	return nil
}
