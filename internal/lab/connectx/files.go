package connectx

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func ls(c *call, o options) int {
	names, status := c.args, 0
	if len(names) == 0 {
		names = []string{"."}
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		info, err := c.stat(name, !o.has("d"))
		if err == nil && (o.has("d") || !info.IsDir()) {
			c.printf("%s\n", name)
			continue
		}
		list, err := c.readDir(name)
		if err != nil {
			status = c.fail(2, "cannot access '%s': %v", name, err)
			continue
		}
		if len(names) > 1 {
			c.printf("%s%s:\n", "\n"[:min(1, c.out.Len())], name)
		}
		if o.has("a") {
			c.printf(".\n..\n")
		}
		slices.SortFunc(list, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
		for _, entry := range list {
			if entry.Name()[0] != '.' || o.has("a") || o.has("A") {
				c.printf("%s\n", entry.Name())
			}
		}
	}
	return status
}

func readlink(c *call, o options) (status int) {
	resolve, end := o.has("f") || o.has("e"), "\n"[bit(o.has("n")):]
	c.look(func() {
		for _, name := range c.args {
			switch at, err := c.host.locate(c.user, c.abs(name), resolve); {
			case err == nil && resolve && (at.node != nil || !o.has("e")):
				c.printf("%s%s", at.path, end)
			case err == nil && at.node != nil && at.node.isLink():
				c.printf("%s%s", at.node.data, end)
			default:
				status = 1
			}
		}
	})
	return status
}

// alter applies op to each name, as one write unless the user is not root or only scratch space
// and configfs are touched.
func (c *call) alter(verb string, names []string, op func(name string) error) int {
	work := func() error {
		var failures []error
		for _, name := range names {
			if err := op(c.abs(name)); err != nil {
				failures = append(failures, &fs.PathError{Op: c.name + ": cannot " + verb, Path: "'" + name + "'", Err: err})
			}
		}
		return errors.Join(failures...)
	}
	var err error
	if c.user == root && slices.ContainsFunc(c.args, func(name string) bool {
		name = path.Clean(c.abs(name))
		return !isScratch(name) && !within(name, configfs)
	}) {
		err = c.change(work)
	} else {
		c.look(func() { err = work() })
	}
	if errors.Is(err, errRefused) {
		return c.fail(1, "cannot %s '%s': %v", verb, names[0], err)
	}
	if err != nil {
		return c.complain(1, "%v", err)
	}
	return 0
}

// mayEdit says whether user may add or remove the entry at a place.
func mayEdit(user string, at place) error {
	switch {
	case !at.parent.allows(user, 2):
		return errAccess
	case isKernel(at.path), at.parent.list != nil, at.path == "/", at.node != nil && !at.node.ownedBy(user):
		return errNotPermitted
	}
	return nil
}

func (h *host) mkdir(user, name string, mode fs.FileMode, parents bool) error {
	at, err := h.locate(user, name, true)
	if up := path.Dir(path.Clean(name)); parents && errors.Is(err, errNoEntry) && up != "/" {
		if err = h.mkdir(user, up, 0o755, true); err == nil {
			at, err = h.locate(user, name, true)
		}
	}
	switch {
	case err != nil:
		return err
	case at.node != nil && parents && at.node.mode.IsDir():
		return nil
	case at.node != nil:
		return errExists
	case path.Dir(at.path) == configfs && user == root:
		return h.openConfigfs(path.Base(at.path))
	}
	if err := mayEdit(user, at); err != nil {
		return err
	}
	at.parent.kids[path.Base(at.path)] = &node{mode: fs.ModeDir | mode, owner: user, kids: entries{}}
	return nil
}

func mkdir(c *call, o options) int {
	mode, ok := parseMode(cmp.Or(o.get("m"), "755"), 0o777)
	if !ok {
		return c.fail(1, "invalid mode '%s'", o.get("m"))
	}
	return c.alter("create directory", c.args, func(name string) error { return c.host.mkdir(c.user, name, mode, o.has("p")) })
}

func unlink(user string, at place) error {
	if err := mayEdit(user, at); err != nil {
		return err
	}
	delete(at.parent.kids, path.Base(at.path))
	return nil
}

func rmdir(c *call, o options) int {
	return c.alter("remove", c.args, func(name string) error {
		at, err := c.host.find(c.user, name, false)
		switch {
		case err != nil:
			return err
		case !at.node.mode.IsDir():
			return errNotDir
		case path.Dir(at.path) == configfs && c.user == root:
			delete(at.parent.kids, path.Base(at.path))
			return nil
		case len(at.node.children()) == 0:
			return unlink(c.user, at)
		case o.has("ignore-fail-on-non-empty"):
			return nil
		}
		return errNotEmpty
	})
}

func rm(c *call, o options) int {
	if len(c.args) == 0 && !o.has("f") {
		return c.fail(1, "missing operand")
	}
	return c.alter("remove", c.args, func(name string) error {
		at, err := c.host.find(c.user, name, false)
		switch {
		case errors.Is(err, errNoEntry) && o.has("f"):
			return nil
		case err != nil:
			return err
		case at.node.mode.IsDir() && !o.has("r"):
			return errIsDir
		}
		return unlink(c.user, at)
	})
}

func mv(c *call, o options) int {
	last := len(c.args) - 1
	return c.alter("move", c.args[:last], func(name string) error {
		from, err := c.host.find(c.user, name, false)
		if err != nil {
			return err
		}
		target := c.abs(c.args[last])
		if into, err := c.host.find(c.user, target, true); err == nil && into.node.mode.IsDir() && !o.has("T") {
			target += "/" + path.Base(from.path)
		} else if last > 1 {
			return errNotDir
		}
		to, err := c.host.locate(c.user, target, false)
		switch {
		case err != nil:
			return err
		case within(to.path, from.path):
			return errInvalid
		case to.node != nil && to.node.mode.IsDir():
			return errIsDir
		}
		if err := cmp.Or(mayEdit(c.user, to), mayEdit(c.user, from)); err != nil {
			return err
		}
		to.parent.kids[path.Base(to.path)] = from.node
		return unlink(c.user, from)
	})
}

var symbolicMode = regexp.MustCompile(`^([ugoa]*)([-+=])([rwx]*)$`)

func parseMode(spec string, mode fs.FileMode) (fs.FileMode, bool) {
	if n, err := strconv.ParseUint(spec, 8, 12); err == nil {
		return fs.FileMode(n) & fs.ModePerm, true
	}
	masks := map[rune]fs.FileMode{'u': 0o700, 'g': 0o070, 'o': 0o007, 'a': 0o777, 'r': 0o444, 'w': 0o222, 'x': 0o111}
	union := func(letters string) (m fs.FileMode) {
		for _, letter := range letters {
			m |= masks[letter]
		}
		return m
	}
	for clause := range strings.SplitSeq(spec, ",") {
		m := symbolicMode.FindStringSubmatch(clause)
		if m == nil {
			return 0, false
		}
		who := cmp.Or(union(m[1]), 0o755)
		switch bits := who & union(m[3]); m[2] {
		case "+":
			mode |= bits
		case "-":
			mode &^= bits
		default:
			mode = mode&^who | bits
		}
	}
	return mode, true
}

func chmod(c *call, _ options) int {
	spec := c.args[0]
	if _, ok := parseMode(spec, 0); !ok {
		return c.fail(1, "invalid mode: '%s'", spec)
	}
	c.args = c.args[1:]
	return c.alter("change the permissions of", c.args, func(name string) error {
		at, err := c.host.find(c.user, name, true)
		if err != nil {
			return err
		}
		if !at.node.ownedBy(c.user) || isKernel(at.path) {
			return errNotPermitted
		}
		mode, _ := parseMode(spec, at.node.mode.Perm())
		at.node.mode = at.node.mode.Type() | mode
		return nil
	})
}

func tee(c *call, o options) (status int) {
	text := c.input()
	c.out.WriteString(text)
	for _, name := range c.args {
		f, err := c.create(name, 0o644, o.has("a"))
		if err == nil {
			_, err = f.Write([]byte(text))
		}
		if err != nil {
			status = c.fail(1, "%s: %v", name, err)
		}
	}
	return status
}

// syncProgram only checks its operands: the virtual disk has no cache.
func syncProgram(c *call, _ options) (status int) {
	for _, name := range c.args {
		if _, err := c.stat(name, true); err != nil {
			status = c.fail(1, "error opening '%s': %v", name, err)
		}
	}
	return status
}
