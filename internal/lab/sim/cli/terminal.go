package cli

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"unicode/utf8"
)

const (
	ctrlC     = 0x03
	ctrlD     = 0x04
	ctrlU     = 0x15
	ctrlW     = 0x17
	ctrlZ     = 0x1a
	escape    = 0x1b
	rubout    = 0x7f
	lineLimit = 1 << 16
	// packetSize is the most that SSH sends at once.
	packetSize = 32 << 10
)

// Terminal is one session's keyboard and screen. A failed write surfaces at the next read.
type Terminal struct {
	// Length is the rows per page and Width the columns per row; 0 turns paging or wrapping off.
	Length, Width int
	// More is the pager's prompt, and CtrlZ the command that the key stands for.
	More, CtrlZ string

	in      *bufio.Reader
	out     *bufio.Writer
	pty     bool
	afterCR bool
}

// NewTerminal starts at 24 rows of 80 columns. Without a pty nothing is echoed, paged or wrapped.
func NewTerminal(rw io.ReadWriter, pty bool) *Terminal {
	return &Terminal{Length: 24, Width: 80, More: "--More--", CtrlZ: "end", in: bufio.NewReader(rw), out: bufio.NewWriterSize(rw, packetSize), pty: pty}
}

// key returns the next byte, reading CR, LF, CR LF and CR NUL as one '\n'.
func (t *Terminal) key() (byte, error) {
	for {
		if t.in.Buffered() == 0 {
			if err := t.out.Flush(); err != nil {
				return 0, err
			}
		}
		b, err := t.in.ReadByte()
		if err != nil {
			return 0, err
		}
		tail := t.afterCR && (b == '\n' || b == 0)
		if t.afterCR = b == '\r'; t.afterCR {
			return '\n', nil
		}
		if !tail {
			return b, nil
		}
	}
}

func (t *Terminal) write(s string) {
	for line := range strings.Lines(s) {
		if text, ended := strings.CutSuffix(line, "\n"); ended && t.pty {
			_, _ = t.out.WriteString(text)
			line = "\r\n"
		}
		_, _ = t.out.WriteString(line) // bufio keeps the error for Flush
	}
}

func (t *Terminal) echo(s string) {
	if t.pty {
		t.write(s)
	}
}

func (t *Terminal) flush() { _ = t.out.Flush() } // bufio keeps the error

// ReadLine prompts for a line, with backspace, Ctrl-U, Ctrl-W, Ctrl-C, Ctrl-D and Ctrl-Z.
func (t *Terminal) ReadLine(prompt string) (string, error) {
	defer t.flush()
	t.write(prompt)
	var line []byte
	keep := func(n int) {
		t.echo(strings.Repeat("\b \b", utf8.RuneCount(line[n:])))
		line = line[:n]
	}
	for {
		b, err := t.key()
		switch {
		case err != nil:
			return "", err
		case b == '\n':
			t.echo("\n")
			return string(line), nil
		case b == ctrlC:
			t.echo("^C\n")
			return "", nil
		case b == ctrlZ:
			t.echo("\n")
			return t.CtrlZ, nil
		case b == ctrlD && len(line) == 0:
			return "", io.EOF
		case b == '\b' || b == rubout:
			_, size := utf8.DecodeLastRune(line)
			keep(len(line) - size)
		case b == ctrlU:
			keep(0)
		case b == ctrlW:
			keep(bytes.LastIndexByte(bytes.TrimRight(line, " "), ' ') + 1)
		case b == escape:
			t.skipSequence()
		case len(line) >= lineLimit:
			return "", bufio.ErrTooLong
		case b >= ' ' || b == '\t':
			line = append(line, b)
			t.echo(string(line[len(line)-1:]))
		}
	}
}

// skipSequence drops the rest of a cursor key.
func (t *Terminal) skipSequence() {
	if b, err := t.key(); err != nil || b != '[' && b != 'O' {
		return
	}
	for {
		if b, err := t.key(); err != nil || b >= '@' {
			return
		}
	}
}

// Print shows text, wrapped mid-word and paged: space gives a page, return a row, q ends it.
func (t *Terminal) Print(text string) {
	defer t.flush()
	page := max(t.Length-1, 1)
	left := page
	for line := range strings.Lines(text) {
		for line != "" {
			if t.pty && t.Length > 0 && left == 0 {
				if left = t.pause(page); left == 0 {
					return
				}
			}
			if t.pty && t.Width > 0 && len(strings.TrimSuffix(line, "\n")) > t.Width {
				t.write(line[:t.Width])
				t.write("\n")
				line = line[t.Width:]
			} else {
				t.write(line)
				line = ""
			}
			left--
		}
	}
}

// pause waits at the pager's prompt and returns how many more rows to show.
func (t *Terminal) pause(page int) int {
	t.write(t.More)
	b, err := t.key()
	t.write("\r" + strings.Repeat(" ", len(t.More)) + "\r")
	switch {
	case err != nil || b == 'q' || b == ctrlC:
		return 0
	case b == '\n':
		return 1
	}
	return page
}
