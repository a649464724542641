package connectx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// process is the context that a program runs in.
type process struct {
	*session
	user, dir string
	env       []string
	// vars, if set, is the shell's variables at this command, and stands in for env.
	vars           expand.Environ
	stdin          io.Reader
	stdout, stderr io.Writer
	depth          int
}

// shell runs a script. Only the login shell, bash, takes more than POSIX syntax. Options are the
// arguments of set, and may end in "--" and the positional parameters.
func (p process) shell(ctx context.Context, name, script string, options []string) (status int) {
	language := syntax.LangPOSIX
	if name == "bash" || strings.HasPrefix(script, "#!/bin/bash") {
		language = syntax.LangBash
	}
	fail := func(err error) int {
		fmt.Fprintf(p.stderr, "%s: %v\n", name, err)
		return 2
	}
	file, err := parse(source{name, script, language})
	if err != nil {
		return fail(err)
	}
	uid := strconv.Itoa(uidOf(p.user))
	runner, err := interp.New(
		interp.Env(environ{expand.ListEnviron(append(p.exported(), "UID="+uid, "EUID="+uid, "GID="+uid)...)}),
		func(r *interp.Runner) error { r.Dir = p.dir; return nil }, // interp.Dir would ask the real disk
		interp.StdIO(p.stdin, p.stdout, p.stderr),
		interp.Params(options...),
		interp.CallHandler(p.reroute),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return p.handleExec }),
		interp.OpenHandler(p.handleOpen),
		interp.StatHandler(func(_ context.Context, name string, follow bool) (fs.FileInfo, error) { return p.stat(name, follow) }),
		interp.ReadDirHandler2(func(_ context.Context, name string) ([]fs.DirEntry, error) {
			list, err := p.readDir(name)
			if err != nil { // a glob passes over what it cannot list
				if _, err := p.stat(name, true); err != nil {
					return nil, fs.ErrNotExist
				}
			}
			return list, nil
		}),
		interp.AccessHandler(func(_ context.Context, name string, mode interp.AccessMode) error {
			return p.access(name, fs.FileMode(mode))
		}),
		interp.ProcSubstHandler(func(context.Context, syntax.ProcOperator) (*interp.ProcSubstFile, error) {
			return nil, errSubstitution
		}),
	)
	if err != nil {
		return fail(err)
	}
	var exit interp.ExitStatus
	if err := runner.Run(ctx, file); errors.As(err, &exit) {
		return int(exit)
	} else if err != nil {
		return fail(err)
	}
	return 0
}

type source struct {
	name, text string
	language   syntax.LangVariant
}

// parsed holds recent scripts, which the interpreter only reads: thousands of hosts run the same few.
var parsed, _ = lru.New[source, *syntax.File](64)

func parse(s source) (*syntax.File, error) {
	if file, ok := parsed.Get(s); ok {
		return file, nil
	}
	file, err := syntax.NewParser(syntax.Variant(s.language)).Parse(strings.NewReader(s.text), s.name)
	if err == nil {
		err = unsupported(file)
	}
	if err == nil {
		parsed.Add(s, file)
	}
	return file, err
}

// The interpreter can do these only with the real machine's accounts and named pipes.
const (
	errOwnerTest    message = "test -O and -G are not emulated"
	errSubstitution message = "process substitution is not emulated"
)

func unsupported(file *syntax.File) (err error) {
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.ProcSubst:
			err = errSubstitution
		case *syntax.UnaryTest:
			if n.Op == syntax.TsUsrOwn || n.Op == syntax.TsGrpOwn {
				err = errOwnerTest
			}
		}
		return err == nil
	})
	return err
}

// environ answers for every ~user, which the interpreter would look up on the real machine.
type environ struct{ expand.Environ }

func (e environ) Get(name string) expand.Variable {
	if user, ok := strings.CutPrefix(name, "HOME "); ok {
		return expand.Variable{Set: true, Kind: expand.String, Str: "/home/" + user}
	}
	return e.Environ.Get(name)
}

// rerouted marks a builtin that is ours to run. No shell word can hold a NUL.
const rerouted = "\x00"

// reroute takes over the builtins that would consult the real disk or swallow a write error.
func (p process) reroute(ctx context.Context, args []string) ([]string, error) {
	if p.commands.Add(1) > maxCommands {
		return nil, fmt.Errorf("gave up after %d commands", maxCommands)
	}
	bare := args
	for len(bare) > 1 && (bare[0] == "builtin" || bare[0] == "command") && (interp.IsBuiltin(bare[1]) || bare[1] == "--") {
		bare = append(bare[:0:0], bare[1:]...)
		if bare[0] == "--" {
			bare[0] = "command"
		}
	}
	toFile := func() bool {
		_, ok := interp.HandlerCtx(ctx).Stdout.(*openFile)
		return ok
	}
	switch name := bare[0]; {
	case name == "command" && len(bare) > 1 && strings.HasPrefix(bare[1], "-"),
		name == "type", name == "pwd", (name == "echo" || name == "printf") && toFile():
		return append([]string{rerouted + name}, bare[1:]...), nil
	case (name == "." || name == "source") && len(bare) > 1:
		// The interpreter probes the real disk for the name first; with a NUL that fails at once.
		return append([]string{name, rerouted + bare[1]}, bare[2:]...), nil
	case name == "test" || name == "[":
		if slices.Contains(bare, "-O") || slices.Contains(bare, "-G") {
			return nil, errOwnerTest
		}
	}
	return args, nil
}

// at is the process as the interpreter has it at one command.
func (p process) at(ctx context.Context) process {
	hc := interp.HandlerCtx(ctx)
	p.dir, p.stdin, p.stdout, p.stderr, p.vars = hc.Dir, hc.Stdin, hc.Stdout, hc.Stderr, hc.Env
	if f, ok := p.stdin.(*os.File); ok && f == nil {
		p.stdin = nil
	}
	return p
}

// exported is the environment that a child gets.
func (p process) exported() (env []string) {
	if p.vars == nil {
		return slices.Clip(p.env)
	}
	for name, v := range p.vars.Each {
		if v.Exported && v.IsSet() {
			env = append(env, name+"="+v.String())
		}
	}
	return env
}

func (p process) handleExec(ctx context.Context, args []string) error {
	if status := p.at(ctx).exec(ctx, args); status != 0 {
		return interp.ExitStatus(status & 0xff)
	}
	return nil
}

func (p process) getenv(name string) string {
	if p.vars != nil {
		v := p.vars.Get(name)
		return pick(v.Exported, v.String(), "")
	}
	for _, pair := range slices.Backward(p.env) {
		if key, value, _ := strings.Cut(pair, "="); key == name {
			return value
		}
	}
	return ""
}

// which resolves a command through PATH.
func (p process) which(name string) (string, error) {
	if strings.Contains(name, "/") {
		return name, p.access(name, 1)
	}
	var file string
	dirs := p.getenv("PATH")
	p.look(func() {
		for d := range strings.SplitSeq(dirs, ":") {
			d = cmp.Or(d, ".")
			if n, err := p.host.node(p.user, true, p.from(d), d, name); err == nil && !n.mode.IsDir() && n.allows(p.user, 1) {
				file = d + "/" + name
				return
			}
		}
	})
	if file == "" {
		return "", errNoEntry
	}
	return file, nil
}

// exec runs one of the emulated programs, or a script in the virtual filesystem.
func (p process) exec(ctx context.Context, args []string) int {
	if p.depth++; p.depth > maxNesting || p.over.Load() {
		fmt.Fprintln(p.stderr, "sh: Cannot fork")
		return 2
	}
	if name, ok := strings.CutPrefix(args[0], rerouted); ok {
		return p.run(ctx, name, builtin, args[1:])
	}
	file, err := p.which(args[0])
	if errors.Is(err, errNoEntry) {
		fmt.Fprintf(p.stderr, "sh: %s: not found\n", args[0])
		return 127
	}
	var text string
	if err == nil {
		text, err = p.readFile(file)
	}
	if err != nil {
		fmt.Fprintf(p.stderr, "sh: %s: %v\n", args[0], err)
		return 126
	}
	if name, ok := strings.CutPrefix(text, binaryMagic); ok && p.host.programs[name] != nil {
		return p.run(ctx, name, p.host.programs[name], args[1:])
	}
	options := []string{"--"}
	if first, _, _ := strings.Cut(text, "\n"); strings.HasPrefix(first, "#!/bin/sh -") {
		options = []string{strings.Fields(first)[1], "--"}
	}
	return p.shell(ctx, file, text, append(options, args[1:]...))
}
