package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// namedArguments wants exactly these arguments, and names them where cobra would only count them.
func namedArguments(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != len(names) {
			return fmt.Errorf("`%s` takes %s, as in:\n%s", cmd.CommandPath(), strings.Join(names, " and "), cmd.Example)
		}
		return nil
	}
}

// firstArgument completes a command's first argument, and no later one.
func firstArgument(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, begun string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, begun)
	}
}
