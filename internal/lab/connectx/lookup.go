package connectx

import (
	"io"
	"io/fs"
	"path"
)

// abs does not clean the path, because ".." after a link is not lexical.
func (p process) abs(name string) string {
	if from := p.from(name); from != "" {
		return from + "/" + name
	}
	return name
}

// from is the directory that a name is relative to, or "".
func (p process) from(name string) string {
	switch {
	case path.IsAbs(name):
		return ""
	case name == "":
		return "/\x00/\x00" // the empty name is never found
	}
	return p.dir
}

func (p process) input() string {
	if p.stdin == nil {
		return ""
	}
	b, _ := io.ReadAll(io.LimitReader(p.stdin, maxFileSize)) // a broken input ends like a closed one
	return string(b)
}

func (p process) readFile(name string) (text string, err error) {
	if name == "-" || name == "/dev/stdin" {
		return p.input(), nil
	}
	p.look(func() {
		if len(p.truncated) == 0 || !p.truncated[p.abs(name)] {
			text, err = p.host.readFile(p.user, p.from(name), name)
		}
	})
	return text, err
}

func (p process) stat(name string, follow bool) (info fileInfo, err error) {
	p.look(func() {
		var n *node
		if n, err = p.host.node(p.user, follow, p.from(name), name); err == nil {
			info = n.info(path.Base(name))
		}
	})
	return info, err
}

func (p process) access(name string, want fs.FileMode) (err error) {
	p.look(func() {
		var n *node
		if n, err = p.host.node(p.user, true, p.from(name), name); err == nil && !n.allows(p.user, want) {
			err = errAccess
		}
	})
	return err
}

// readDir lists a directory in no order.
func (p process) readDir(name string) (list []fs.DirEntry, err error) {
	p.look(func() {
		var n *node
		switch n, err = p.host.node(p.user, true, p.from(name), name); {
		case err != nil:
		case !n.mode.IsDir():
			err = errNotDir
		case !n.allows(p.user, 4):
			err = errAccess
		default:
			infos := make([]fileInfo, 0, len(n.children()))
			list = make([]fs.DirEntry, 0, cap(infos))
			for name, kid := range n.kids {
				infos = append(infos, kid.info(name))
				list = append(list, &infos[len(infos)-1])
			}
		}
	})
	return list, err
}
