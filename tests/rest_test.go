//go:build full

package tests

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// A restClient speaks the API of one version of Slurm.
type restClient struct {
	t           *testing.T
	ctx         context.Context
	url, api    string
	user, token string
	environment string
}

func newRESTClient(t *testing.T, ctx context.Context, c *lab.Cluster, user string) restClient {
	t.Helper()
	url, err := c.RESTURL(ctx)
	require.NoError(t, err)
	token, err := c.As(user).RESTToken(ctx)
	require.NoError(t, err)
	if !c.Version().AtLeast(24, 11) {
		return restClient{t, ctx, url, "v0.0.38", user, token, `{"PATH": "/usr/bin"}`}
	}
	// With no name beside it, the token alone says who calls. With one, root's token would pass for anybody's.
	return restClient{t, ctx, url, "v0.0.42", "", token, `["PATH=/usr/bin"]`}
}

// call sends a GET, or a POST if there is a body. The %s in path stands for the API's version.
func (r restClient) call(path, body string) (status int, answer string) {
	r.t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(r.ctx, method, r.url+fmt.Sprintf(path, r.api), strings.NewReader(body))
	require.NoError(r.t, err)
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	if r.token != "" {
		request.Header.Set("X-SLURM-USER-TOKEN", r.token)
	}
	if r.token != "" && r.user != "" {
		request.Header.Set("X-SLURM-USER-NAME", r.user)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(r.t, err)
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(response.Body)
	require.NoError(r.t, err)
	return response.StatusCode, string(data)
}

func (r restClient) succeed(path, body string) string {
	r.t.Helper()
	status, answer := r.call(path, body)
	require.Equal(r.t, http.StatusOK, status, answer)
	return answer
}

func (r restClient) submit(name string) string {
	r.t.Helper()
	answer := r.succeed("/slurm/%s/job/submit", fmt.Sprintf(
		`{"script": "#!/bin/sh\nid -un", "job": {"name": %q, "current_working_directory": "/shared", "environment": %s}}`, name, r.environment))
	var submitted struct {
		ID int `json:"job_id"`
	}
	require.NoError(r.t, json.Unmarshal([]byte(answer), &submitted))
	require.NotZero(r.t, submitted.ID, answer)
	return strconv.Itoa(submitted.ID)
}

func TestRESTServesUsersWithTokens(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{REST: true, Nodes: []lab.NodeGroup{{Count: 1}}})
	bob := newRESTClient(t, ctx, c, "bob")
	require.Regexp(t, `^http://127\.0\.0\.1:\d+$`, bob.url)

	job := c.Job(bob.submit("over-http"))
	assert.Equal(t, "bob\n", outputOf(t, ctx, job))
	assert.Contains(t, bob.succeed("/slurm/%s/job/"+job.ID, ""), "over-http")
	_, err := job.WaitRecord(ctx)
	require.NoError(t, err)
	assert.Contains(t, bob.succeed("/slurmdb/%s/job/"+job.ID, ""), "over-http")

	stranger := bob
	stranger.token = ""
	status, answer := stranger.call("/slurm/%s/jobs", "")
	assert.Equal(t, http.StatusUnauthorized, status)
	assert.NotContains(t, answer, "over-http")
	_, err = c.As("mallory").RESTToken(ctx)
	require.ErrorContains(t, err, `no user "mallory"`)

	// The command line gives the same URL, and a token that works.
	assert.Equal(t, bob.url, slurmlab(t, ctx, "rest", "url", "--name", c.Name()))
	bob.token = slurmlab(t, ctx, "rest", "token", "--name", c.Name(), "--user", "bob")

	require.NoError(t, c.Controller().Restart(ctx))
	assert.Contains(t, bob.succeed("/slurm/%s/jobs", ""), "over-http", "the URL and the token outlive a restart")
}

func TestRESTOutlivesResetButItsTokensDoNot(t *testing.T) {
	t.Parallel()
	c, ctx := newCompactLab(t, lab.Config{REST: true, NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1}}})
	before := newRESTClient(t, ctx, c, "alice")
	require.NoError(t, c.Reset(ctx, c.Config()))

	after := newRESTClient(t, ctx, c, "alice")
	assert.Equal(t, before.url, after.url)
	after.submit("after-reset")
	assert.Contains(t, after.succeed("/slurm/%s/jobs", ""), "after-reset")
	_, answer := before.call("/slurm/%s/jobs", "")
	assert.NotContains(t, answer, "after-reset")
}
