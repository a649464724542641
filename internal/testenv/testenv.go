// Package testenv finds what some tests need beyond Go: captures, Postgres, a browser, peer tools.
// A test skips without it, unless LOSSLESS_NO_SKIP is set, as in CI, where it fails. It also holds the
// few checks that tests of many packages share.
package testenv

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing skips or fails the test for lack of something.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("LOSSLESS_NO_SKIP") != "" {
		t.Fatalf("needs %s", what)
	}
	t.Skipf("needs %s", what)
}

// CapturesDir is the folder of real device output, or "". It is not part of the project.
func CapturesDir() string { return os.Getenv("LOSSLESS_CAPTURES") }

// Captures returns a path under CapturesDir. Without that folder the test skips, in CI too: nothing
// can install it.
func Captures(t testing.TB, elem ...string) string {
	t.Helper()
	if CapturesDir() == "" {
		t.Skip("needs real device output in LOSSLESS_CAPTURES")
	}
	return filepath.Join(append([]string{CapturesDir()}, elem...)...)
}

// Capture reads a file under CapturesDir.
func Capture(t testing.TB, elem ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(Captures(t, elem...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Tool returns the path of a program, looking in PATH and then in the system's sbin.
func Tool(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{name, filepath.Join("/usr/sbin", name)} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Missing(t, name)
	return ""
}

// Python returns an interpreter that can import the module.
func Python(t testing.TB, module string) string {
	t.Helper()
	for _, python := range []string{"/usr/bin/python3", "python3"} {
		if exec.CommandContext(t.Context(), python, "-c", "import "+module).Run() == nil {
			return python
		}
	}
	Missing(t, "Python with "+module)
	return ""
}

// SeedRapid makes rapid's property tests repeatable, unless -rapid.seed chooses another seed.
func SeedRapid(t testing.TB) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		if err := errors.Join(seed.Value.Set("1"), flag.Set("rapid.nofailfile", "true")); err != nil {
			t.Fatal(err)
		}
	}
}
