package dial

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha1" // OpenSSH hashes host names with HMAC-SHA1
	"encoding/base64"
	"path"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/lossless-fabric/lossless/internal/device"
)

// knownKeys are the known_hosts entries of one address. Package knownhosts reads only files, and
// ours come from the database.
type knownKeys struct{ hosts, authorities, revoked []ssh.PublicKey }

func knownHostsFor(text, address string) (k knownKeys) {
	name := knownhosts.Normalize(address)
	for line := range strings.Lines(text) {
		marker, patterns, key, _, _, err := ssh.ParseKnownHosts([]byte(line))
		switch {
		case err != nil || !matchesHost(patterns, name):
		case marker == "revoked":
			k.revoked = append(k.revoked, key)
		case marker == "cert-authority":
			k.authorities = append(k.authorities, key)
		default:
			k.hosts = append(k.hosts, key)
		}
	}
	return k
}

var literalBrackets = strings.NewReplacer("[", `\[`, "]", `\]`)

func matchesHost(patterns []string, name string) (matched bool) {
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		hit, _ := path.Match(literalBrackets.Replace(pattern), name)
		if parts := strings.Split(pattern, "|"); len(parts) == 4 && parts[1] == "1" {
			salt, _ := base64.StdEncoding.DecodeString(parts[2])
			mac := hmac.New(sha1.New, salt)
			mac.Write([]byte(name))
			hit = base64.StdEncoding.EncodeToString(mac.Sum(nil)) == parts[3]
		}
		if hit && negated {
			return false
		}
		matched = matched || hit
	}
	return matched
}

// algorithms puts the types of the known keys first, or a server that has several would present
// one that we cannot check.
func (k knownKeys) algorithms() []string {
	if len(k.hosts) == 0 || len(k.authorities) > 0 {
		return nil
	}
	var preferred []string
	for _, key := range k.hosts {
		preferred = append(preferred, algorithmsOf(key.Type())...)
	}
	return append(preferred, ssh.SupportedAlgorithms().HostKeys...)
}

func algorithmsOf(keyType string) []string {
	if keyType == ssh.KeyAlgoRSA {
		return []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, keyType}
	}
	return []string{keyType}
}

// hostKey is a key that a host presented, judged.
type hostKey struct {
	Identity
	// kind is the key's type, or that of the key within a certificate.
	kind    string
	revoked bool
}

func (k knownKeys) judge(key ssh.PublicKey, address string, pins []string) hostKey {
	h := hostKey{Identity: Identity{Protocol: device.SSH, Address: address, Detail: key.Type() + " host key"}}
	among := func(keys []ssh.PublicKey, key ssh.PublicKey) bool {
		return slices.ContainsFunc(keys, func(other ssh.PublicKey) bool { return bytes.Equal(key.Marshal(), other.Marshal()) })
	}
	if cert, ok := key.(*ssh.Certificate); ok {
		checker := ssh.CertChecker{IsHostAuthority: func(ca ssh.PublicKey, _ string) bool {
			return among(k.authorities, ca) && !among(k.revoked, ca)
		}}
		h.Trusted = checker.CheckHostKey(address, nil, key) == nil
		key = cert.Key
	}
	h.Fingerprint, h.kind, h.revoked = ssh.FingerprintSHA256(key), key.Type(), among(k.revoked, key)
	h.Trusted = (h.Trusted || among(k.hosts, key) || slices.Contains(pins, h.Fingerprint)) && !h.revoked
	return h
}
