package netconf

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/testenv"
)

func TestMessagesSurviveEitherFraming(t *testing.T) {
	messages := []string{"<a/>", "<a>\n##\n#4\n]]></a>", strings.Repeat("x", chunkSize), strings.Repeat("y", 3*chunkSize+1)}
	for _, chunked := range []bool{false, true} {
		var wire bytes.Buffer
		f := framer{in: bufio.NewReaderSize(iotest.OneByteReader(&wire), 16), out: &wire, chunked: chunked, limit: 3*chunkSize + 1}
		for _, m := range messages {
			testenv.OK(t, f.write([]byte(m)))
		}
		for _, want := range messages {
			if got, err := f.read(); err != nil || string(got) != want {
				t.Errorf("chunked %v: %.20q came back as %.20q, %v", chunked, want, got, err)
			}
		}
	}
}

func TestBadFrames(t *testing.T) {
	for wire, want := range map[string]error{
		"\n#0\n\n##\n": errFraming, "\n#-1\n": errFraming, "\n##\n": errFraming, "\n#2\nabc\n##\n": errFraming, "\n\n\n\n\n\n": errFraming,
		"\n#99999999999\n": errFraming, "\n#6\nabcdef\n#6\n": errFraming, "\n#5\nab": io.EOF,
		"<a>far too long</a>]]>]]>": errFraming, "<a/>]]>": io.EOF,
	} {
		f := framer{in: bufio.NewReader(strings.NewReader(wire)), chunked: wire[0] == '\n', limit: 10}
		if _, err := f.read(); !errors.Is(err, want) {
			t.Errorf("%q gave %v, want %v", wire, err, want)
		}
	}
}

const testHello = `<!-- hi --><nc:hello xmlns:nc="n"><nc:capabilities><nc:capability> urn:ietf:params:xml:ns:netconf:base:1.0 </nc:capability></nc:capabilities></nc:hello>]]>]]>`

// scripted answers each message of one client with the next of answers, and then stays silent.
// With no answers at all it has no netconf subsystem, and the answer "drop" hangs up.
func scripted(t *testing.T, answers ...string) device.Target {
	_, key, _ := ed25519.GenerateKey(nil)
	signer, err := ssh.NewSignerFromKey(key)
	testenv.OK(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	testenv.OK(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	config := &ssh.ServerConfig{NoClientAuth: true}
	config.AddHostKey(signer)
	go func() {
		raw, err := listener.Accept()
		if err != nil {
			return
		}
		defer raw.Close()
		_, channels, _, err := ssh.NewServerConn(raw, config)
		if err != nil {
			return
		}
		for offer := range channels {
			channel, requests, _ := offer.Accept()
			if request := <-requests; request != nil {
				_ = request.Reply(answers != nil, nil)
			}
			f := framer{in: bufio.NewReader(channel), limit: 1 << 20}
			for _, answer := range answers {
				if _, err := f.read(); err != nil || answer == "drop" {
					return
				}
				_, _ = io.WriteString(channel, answer)
			}
		}
	}()
	return device.Target{Address: listener.Addr().String(), Trust: device.Trust{Pins: []string{ssh.FingerprintSHA256(signer.PublicKey())}}, Timeouts: device.Timeouts{Connect: time.Minute}}
}

func TestFailures(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		answers []string
		want    device.Failure
	}{
		"no subsystem":       {nil, device.Unsupported},
		"no common base":     {[]string{strings.Replace(testHello, "base:1.0", "base:2.0", 1)}, device.Unsupported},
		"no hello":           {[]string{"<other/>]]>]]>"}, device.BadReply},
		"hang-up":            {[]string{testHello, "drop"}, device.NoAnswer},
		"broken XML":         {[]string{testHello, "<rpc-reply><a></rpc-reply>]]>]]>"}, device.BadReply},
		"empty reply":        {[]string{testHello, "]]>]]>"}, device.BadReply},
		"odd bytes are fine": {[]string{testHello, "\n<?xml version=\"1.0\" encoding=\"us-ascii\"?><rpc-reply><a>caf\xe9\x01</a></rpc-reply>]]>]]>"}, ""},
	} {
		s, err := Dial(t.Context(), scripted(t, c.answers...), Chunked)
		if err == nil {
			_, err = s.Call(t.Context(), "get", "<get/>", time.Minute)
			testenv.OK(t, s.Close())
		}
		if device.FailureOf(err) != c.want || (err == nil) != (c.want == "") {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestSilenceEndsTheSession(t *testing.T) {
	t.Parallel()
	s, err := Dial(t.Context(), scripted(t, testHello, "<rpc-reply>"), Delimited)
	testenv.OK(t, err)
	for _, timeout := range []time.Duration{time.Millisecond, time.Hour} {
		if _, err := s.Call(t.Context(), "get", "<get/>", timeout); device.FailureOf(err) != device.NoAnswer {
			t.Errorf("got %v", err)
		}
	}
}

type verdict struct {
	ok    bool
	words string
}

func judge(t *testing.T, data []byte, want verdict) {
	t.Helper()
	root, err := Parse(data)
	testenv.OK(t, err)
	if got := (verdict{root.OK(), root.Problems().String()}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestOKNeedsOKAndNoError(t *testing.T) {
	problem := func(severity string) string {
		return "<nc:rpc-error><nc:error-severity>\n" + severity + "\n</nc:error-severity><nc:error-message>\nno\n way\n</nc:error-message></nc:rpc-error>"
	}
	for reply, want := range map[string]verdict{
		"<r>" + problem("warning") + "<ok/></r>": {true, "no way"},
		"<r>" + problem("error") + "</r><ok/>":   {false, "no way"},
		problem("warning"):                       {false, "no way"},
		"<r><xnm:error><statement>mtu</statement><message>bad</message></xnm:error></r><ok/>": {false, "mtu: bad"},
		"<configuration><error><message>text</message></error></configuration><ok/>":          {true, ""},
	} {
		judge(t, []byte(reply), want)
	}
}

func TestCapturedReplies(t *testing.T) {
	for name, want := range map[string]verdict{
		"body-access-revoked":            {false, "access has been revoked."},
		"body-commit-check-ok":           {true, ""},
		"body-load-set-error-and-ok":     {false, "router1: Invalid numeric value: 'router1'"},
		"body-lock-denied-rfc-compliant": {false, "configuration database locked by: admin terminal (pid 77080) on since 2026-10-09 09:37:36 UTC exclusive"},
		"body-private-conflict":          {false, "[edit groups netconf-lib-probe system location building] building conflict-a: mgd: statement does not match patch: 'conflict-a' != 'both-a'"},
		"commit-check-warnings-ok":       {true, "[edit protocols] mpls: mgd: requires 'mpls' license; [edit protocols] bgp: mgd: requires 'bgp' license"},
		"commit-error-nested":            {false, "[edit] system: mgd: Missing mandatory statement: 'root-authentication'; configuration check-out failed: (missing mandatory statements)"},
		"commit-error-top-level":         {false, "interface-range 'axp' is not defined; interface-ranges expansion failed"},
		"commit-ok":                      {true, ""},
		"commit-xnm-error":               {false, "[edit interfaces ge-0/0/1] unit 2: Only unit 0 is valid for this encapsulation; configuration check-out failed"},
		"get-config-syntax-error":        {false, "non-exist: syntax error, expecting <candidate/> or <running/>"},
		"load-syntax-error":              {false, "system1: syntax error; }: error recovery ignores input until this point"},
		"load-warnings-ok":               {true, "statement not found"},
	} {
		t.Run(name, func(t *testing.T) { judge(t, testenv.Capture(t, "junos", "netconf", name+".xml"), want) })
	}
}

func TestCapturedHellos(t *testing.T) {
	for name, count := range map[string]int{"hello.xml": 12, "hello-old.txt": 7} {
		hello := strings.TrimSuffix(strings.TrimSpace(string(testenv.Capture(t, "junos", "netconf", name))), endOfMessage)
		s, err := Dial(t.Context(), scripted(t, hello+endOfMessage), Chunked)
		testenv.OK(t, err)
		if len(s.rpc.ServerCapabilities) != count || s.wire.chunked || !s.Has("confirmed-commit:1.0") || !s.Has("url:1.0") || s.Has("startup:1.0") {
			t.Errorf("%s gave %v", name, s.rpc.ServerCapabilities)
		}
		testenv.OK(t, s.Close())
	}
}
