package connectx

import (
	"io"
	"io/fs"
	"path"
)

// abs does not clean the path, because ".." after a link is not lexical.
func (p process) abs(name string) string {
	if path.IsAbs(name) {
		return name
	}
	if name == "" {
		return "/\x00/\x00" // the empty name is never found
	}
	return p.dir + "/" + name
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
		if !p.truncated[p.abs(name)] {
			text, err = p.host.readFile(p.user, p.abs(name))
		}
	})
	return text, err
}

func (p process) stat(name string, follow bool) (info fileInfo, err error) {
	p.look(func() {
		var at place
		if at, err = p.host.find(p.user, p.abs(name), follow); err == nil {
			info = at.node.info(path.Base(name))
		}
	})
	return info, err
}

func (p process) access(name string, want fs.FileMode) (err error) {
	p.look(func() {
		var at place
		if at, err = p.host.find(p.user, p.abs(name), true); err == nil && !at.node.allows(p.user, want) {
			err = errAccess
		}
	})
	return err
}

func (p process) readDir(name string) (list []fs.DirEntry, err error) {
	p.look(func() {
		var at place
		switch at, err = p.host.find(p.user, p.abs(name), true); {
		case err != nil:
		case !at.node.mode.IsDir():
			err = errNotDir
		case !at.node.allows(p.user, 4):
			err = errAccess
		default:
			names := at.node.names()
			infos := make([]fileInfo, len(names))
			list = make([]fs.DirEntry, len(names))
			for i, kid := range names {
				infos[i] = at.node.kids[kid].info(kid)
				list[i] = &infos[i]
			}
		}
	})
	return list, err
}
