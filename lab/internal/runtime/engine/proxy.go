package engine

import (
	"path/filepath"
	"strings"
)

// proxyArgs are the build arguments that the docker command, and not the engine, makes from its "proxies" setting.
// The builder keeps these names out of its cache and of the image.
func proxyArgs(host string) map[string]*string {
	var config struct {
		Proxies map[string]struct{ HTTPProxy, HTTPSProxy, NoProxy string }
	}
	_ = readJSON(filepath.Join(dockerFolder(), "config.json"), &config) // Most machines have none.
	proxies, found := config.Proxies[host]
	if !found {
		proxies = config.Proxies["default"]
	}
	args := map[string]*string{}
	for name, value := range map[string]string{"http_proxy": proxies.HTTPProxy, "https_proxy": proxies.HTTPSProxy, "no_proxy": proxies.NoProxy} {
		if value != "" {
			args[name], args[strings.ToUpper(name)] = &value, &value
		}
	}
	return args
}
