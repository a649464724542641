package dial

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/lossless-fabric/lossless/internal/device"
)

var errProbed = errors.New("probe finished")

// SSH logs in to a device whose host key is pinned or in the target's known hosts.
func SSH(ctx context.Context, t device.Target, address string) (*ssh.Client, error) {
	auth, release, err := authMethods(t.Credential, t.Timeouts.Connect)
	if err != nil {
		return nil, &device.Error{Failure: device.BadLogin, Step: "read the credential", Err: err}
	}
	defer release()
	client, _, err := sshLogin{target: t, address: address, auth: auth}.withAnyKey(ctx)
	return client, err
}

func probeSSH(ctx context.Context, t device.Target, address string) (Identity, error) {
	_, key, err := sshLogin{target: t, address: address, probe: true}.withAnyKey(ctx)
	if key.Fingerprint != "" {
		return key.Identity, nil
	}
	return Identity{}, err
}

// sshLogin is a login to one address. A probe ends once it has seen the host key.
type sshLogin struct {
	target  device.Target
	address string
	auth    []ssh.AuthMethod
	probe   bool
}

// keyAlgorithms asks for each type of host key, the most often pinned first.
var keyAlgorithms = []string{
	ssh.KeyAlgoED25519, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSA,
}

// withAnyKey asks for the host's other keys if the first matches no pin: a pin does not say its key's
// type, and a handshake shows one key. If none is trusted, the outcome is the first key's.
func (l sshLogin) withAnyKey(ctx context.Context) (*ssh.Client, hostKey, error) {
	known := knownHostsFor(l.target.Trust.KnownHosts, l.address)
	client, first, err := l.handshake(ctx, known, known.algorithms())
	if first.Trusted || len(l.target.Trust.Pins) == 0 {
		return client, first, err
	}
	left := slices.Clone(keyAlgorithms)
	key := first
	for range keyAlgorithms { // bounded, whatever the host answers
		left = slices.DeleteFunc(left, func(a string) bool { return slices.Contains(algorithmsOf(key.kind), a) })
		if key.Fingerprint == "" || key.revoked || len(left) == 0 {
			break
		}
		var otherErr error
		if client, key, otherErr = l.handshake(ctx, known, left); key.Trusted {
			return client, key, otherErr
		}
	}
	return nil, first, err
}

// handshake also returns the key that the host presented, if it got that far.
func (l sshLogin) handshake(ctx context.Context, known knownKeys, algorithms []string) (*ssh.Client, hostKey, error) {
	var presented hostKey
	var once sync.Once // the callback runs again at each rekeying
	client, err := connectSSH(ctx, l.target, l.address, &ssh.ClientConfig{
		User:              l.target.Credential.Username,
		Auth:              l.auth,
		HostKeyAlgorithms: algorithms,
		HostKeyCallback: func(_ string, _ net.Addr, public ssh.PublicKey) error {
			key := known.judge(public, l.address, l.target.Trust.Pins)
			once.Do(func() { presented = key })
			switch {
			case l.probe:
				return errProbed
			case !key.Trusted:
				return &untrustedError{key.Identity}
			}
			return nil
		},
	})
	return client, presented, err
}

func connectSSH(ctx context.Context, t device.Target, address string, config *ssh.ClientConfig) (*ssh.Client, error) {
	raw, err := TCP(ctx, t, address)
	if err != nil {
		return nil, err
	}
	defer within(ctx, t.Timeouts.Connect, raw)()
	c, channels, requests, err := ssh.NewClientConn(raw, address, config)
	if err == nil {
		return ssh.NewClient(c, channels, requests), nil
	}
	_ = raw.Close()
	step := fmt.Sprintf("log in to %s as %q", address, t.Credential.Username)
	if errors.Is(err, errMoreAsked) {
		return nil, &device.Error{Failure: device.BadLogin, Step: step, Err: err, Hint: "use an account with a key, or with a password that has not expired and no second factor"}
	}
	if errors.Is(err, errPasswordRefused) || strings.Contains(err.Error(), "unable to authenticate") {
		return nil, &device.Error{Failure: device.BadLogin, Step: step, Err: errors.New("the credential was refused")}
	}
	return nil, handshakeFailure(t, address, err)
}

var (
	errPasswordRefused = errors.New("password refused")
	errMoreAsked       = errors.New("the server asks for more than the password")

	asksName = regexp.MustCompile(`(?i)^\s*(user ?name|user|login( as)?)\s*:`)
	asksMore = regexp.MustCompile(`(?i)verification code|one.time|\botp\b|\btoken\b|new password`)
)

// authMethods offers keys first. The password is sent once, by whichever method the server takes
// first: a second try would count twice towards a lockout.
func authMethods(c device.Credential, timeout time.Duration) (methods []ssh.AuthMethod, release func(), err error) {
	release = func() {}
	var signers []ssh.Signer
	if c.Key != "" && c.Certificate == "" {
		signer, err := ParseKey(c.Key, c.Passphrase)
		if err != nil {
			return nil, nil, err
		}
		signers = append(signers, signer)
	}
	if c.Agent {
		socket, err := net.Dial("unix", os.Getenv("SSH_AUTH_SOCK"))
		if err != nil {
			return nil, nil, fmt.Errorf("reach ssh-agent through SSH_AUTH_SOCK: %w", err)
		}
		release = func() { _ = socket.Close() }
		_ = socket.SetDeadline(time.Now().Add(timeout)) // an agent may wait for a touch that never comes
		held, err := agent.NewClient(socket).Signers()
		if err != nil {
			release()
			return nil, nil, fmt.Errorf("list ssh-agent's keys: %w", err)
		}
		signers = append(signers, held...)
	}
	if signers != nil {
		methods = append(methods, ssh.PublicKeys(signers...))
	}
	if c.Password == "" {
		return methods, release, nil
	}
	sent := false
	password := func() (string, error) {
		if sent {
			return "", errPasswordRefused
		}
		sent = true
		return string(c.Password), nil
	}
	interactive := func(_, _ string, questions []string, _ []bool) ([]string, error) {
		answers := make([]string, len(questions))
		for i, question := range questions {
			var err error
			switch {
			case asksName.MatchString(question):
				answers[i] = c.Username
			case asksMore.MatchString(question):
				return nil, fmt.Errorf("%w: %q", errMoreAsked, strings.TrimSpace(c.Mask(question)))
			default:
				if answers[i], err = password(); err != nil {
					return nil, err
				}
			}
		}
		return answers, nil
	}
	return append(methods, ssh.PasswordCallback(password), ssh.KeyboardInteractive(interactive)), release, nil
}

// ParseKey reads a PEM private key for SSH.
func ParseKey(key, passphrase device.Secret) (ssh.Signer, error) {
	signer, err := ssh.ParsePrivateKey([]byte(key))
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked && passphrase != "" {
		signer, err = ssh.ParsePrivateKeyWithPassphrase([]byte(key), []byte(passphrase))
	}
	if err != nil {
		return nil, fmt.Errorf("private key: %w", err)
	}
	return signer, nil
}
