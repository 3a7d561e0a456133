package main

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/adjoint/adjoint/internal/kernel"
)

func versionCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Say which build this is, and which kernels it runs",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			facts := buildFacts()
			if asJSON {
				return printJSON(cmd.OutOrStdout(), facts)
			}
			var rows [][]string
			for _, fact := range facts {
				rows = append(rows, []string{fact.key, fact.value})
			}
			return printTable(cmd.OutOrStdout(), "l", rows)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func buildFacts() (facts object[string]) {
	if build, ok := debug.ReadBuildInfo(); ok {
		facts.add("version", build.Main.Version)
	}
	facts.add("go", runtime.Version())
	facts.add("platform", runtime.GOOS+"/"+runtime.GOARCH)
	facts.add("kernels", kernel.Name())
	return facts
}
