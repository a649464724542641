package e2e

import (
	"strings"
	"testing"

	"github.com/lossless-fabric/lossless/internal/cli"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestDemo(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	if exit := cli.Run(t.Context(), cli.Env{Stdin: strings.NewReader(""), Stdout: &out, Stderr: t.Output(), Getenv: func(string) string { return "" }}, "demo", "--once"); exit != 0 {
		t.Fatalf("exit status %d\n%s", exit, &out)
	}
	testenv.Contains(t, out.String(), "exposes", "succeeded", "0 errors, 0 warnings", "and 0 are now")
}
