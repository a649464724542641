package device

import (
	"log/slog"
	"strings"

	"github.com/lossless-fabric/lossless/internal/qos"
)

// Target is how to reach one device. Package dial turns it into verified connections.
type Target struct {
	Name string
	// Address is host:port of the main endpoint, and SSHAddress that of the second, if there is one.
	Address, SSHAddress string
	Credential          Credential
	Trust               Trust
	// Jump is an SSH host to go through, and Proxy the URL of an HTTP proxy.
	Jump     *Target
	Proxy    string
	Timeouts Timeouts
	Knobs    qos.Knobs
	// Brief lets Observe leave out the counters of a NIC's programmable congestion control, which the firmware is slow to give.
	Brief bool
	// Record, if set, receives the transcript.
	Record func(Exchange)
}

// Exchange is one request and the device's answer.
type Exchange struct {
	Sent  string `json:"sent"`
	Reply string `json:"reply,omitempty"`
}

// Log adds to the transcript. Give it writes with their replies, and reads without: a read's reply
// holds the device's secrets. The credential's own are masked.
func (t Target) Log(sent, reply string) {
	if t.Record != nil {
		t.Record(Exchange{Sent: t.Credential.Mask(sent), Reply: t.Credential.Mask(reply)})
	}
}

// Trust is what a device's identity is checked against. With nothing in it, no device is trusted.
type Trust struct {
	// Pins are "SHA256:" fingerprints, as ssh-keygen prints them, of host keys and TLS certificates.
	Pins []string
	// KnownHosts is text in OpenSSH's format, @cert-authority lines included.
	KnownHosts string
	// CA is PEM certificates that sign the device's TLS certificate, or its proxy's.
	CA string
	// Plaintext allows an API without TLS, as community SONiC ships.
	Plaintext bool
}

// Secret is text that does not show in logs, errors or JSON. Convert it to a string to use it.
type Secret string

const masked = "[secret]"

func (Secret) String() string { return masked }

// GoString hides the secret from %#v.
func (Secret) GoString() string { return masked }

// LogValue hides the secret from slog.
func (Secret) LogValue() slog.Value { return slog.StringValue(masked) }

// MarshalText hides the secret from encoders.
func (Secret) MarshalText() ([]byte, error) { return []byte(masked), nil }

// Credential logs in to a device.
type Credential struct {
	Username string
	Password Secret
	// Key is a PEM private key: for SSH, or with Certificate for mutual TLS.
	Key, Passphrase Secret
	Certificate     string
	Token           Secret
	// Escalate is the enable or sudo password, where one is asked for.
	Escalate Secret
	// Agent uses the keys of the server's ssh-agent.
	Agent bool
}

// Mask hides the credential's secrets in text that came from a device.
func (c Credential) Mask(text string) string {
	for _, s := range []Secret{c.Password, c.Passphrase, c.Token, c.Escalate} {
		if s != "" {
			text = strings.ReplaceAll(text, string(s), masked)
		}
	}
	return text
}
