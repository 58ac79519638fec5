package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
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

// refuseEmpty runs before every command, so that an unset shell variable passes neither for a default nor for a name.
func refuseEmpty(cmd *cobra.Command, args []string) (err error) {
	if cmd.Hidden { // It completes a word, or stands in for one of Slurm's commands.
		return nil
	}
	// The arguments of another program may be anything.
	if strings.HasSuffix(cmd.Use, "COMMAND...") {
		args = args[:min(1, len(args))]
	} else if dash := cmd.ArgsLenAtDash(); dash > 0 && strings.Contains(cmd.Use, "[-- ") {
		args = args[:dash]
	}
	isEmpty := func(text string) bool { return strings.TrimSpace(text) == "" }
	if i := slices.IndexFunc(args, isEmpty); i >= 0 {
		err = fmt.Errorf("argument %d is empty", i+1)
	}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		if flag.Value.Type() == "func" { // It keeps no value, and checks its own.
			return
		}
		if len(values) == 0 || slices.ContainsFunc(values, isEmpty) {
			err = fmt.Errorf("a value of --%s is empty", flag.Name)
		}
	})
	if err != nil {
		return cmd.FlagErrorFunc()(cmd, err)
	}
	return nil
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
