package engine

import (
	"errors"
	"os"
	"path/filepath"
)

// TLS is what another process needs, beside Info.Host, to reach an engine.
type TLS struct {
	Certificates string
	Verify       bool
}

// TLS is zero for an engine that is reached without it.
func (e *Engine) TLS() (TLS, error) {
	if e.endpoint.certDir == "" {
		return TLS{}, nil
	}
	folder, err := filepath.Abs(e.endpoint.certDir)
	return TLS{folder, e.endpoint.verifyTLS}, err
}

// Choose makes Connect reach that engine, whatever this process's environment said.
func Choose(host string, tls TLS) error {
	verify := ""
	if tls.Verify {
		verify = "1"
	}
	return errors.Join(os.Setenv("DOCKER_HOST", host), os.Setenv("DOCKER_CERT_PATH", tls.Certificates), os.Setenv("DOCKER_TLS_VERIFY", verify))
}
