package rule

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/lossless-fabric/lossless/internal/portname"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// Finding is one fault of one device, on all the ports that have it.
type Finding struct {
	Key      string   `json:"key" doc:"The same in every audit for as long as the fault lasts"`
	Rule     qos.Rule `json:"rule"`
	Severity Severity `json:"severity" enum:"error,warning,info"`
	Device   string   `json:"device"`
	Port     string   `json:"port" doc:"The first of ports; empty for the whole device"`
	Ports    []string `json:"ports,omitempty"`
	Message  string   `json:"message"`
	Expected string   `json:"expected,omitempty"`
	Found    string   `json:"found,omitempty"`
	Unknown  bool     `json:"unknown,omitempty" doc:"The evidence is missing, so the rule neither passed nor failed"`
	Exposed  int64    `json:"exposed_pairs" doc:"NIC pairs that it leaves unprotected"`
	Unproved int64    `json:"unproved_pairs,omitempty" doc:"NIC pairs whose paths it keeps from being proved"`
	// Topic is what to pass to Platform.Cite. It is empty where no configuration is to blame.
	Topic qos.Topic `json:"topic,omitempty"`
	// Advice is what to do where a plan cannot fix it. Explain may add a caution about the remedy instead.
	Advice   string `json:"advice,omitempty"`
	Evidence string `json:"evidence,omitempty" doc:"The device's own lines; filled on demand"`
	Remedy   string `json:"remedy,omitempty" doc:"The native commands that fix it; filled on demand"`

	what string
}

// Covers reports whether the finding is about that port, or about the whole device.
func (f *Finding) Covers(port string) bool {
	if len(f.Ports) == 0 {
		return true
	}
	_, found := slices.BinarySearchFunc(f.Ports, port, portname.Compare)
	return found
}

// Blind reports whether the finding says that a port's classes or PFC were not read.
func (f *Finding) Blind() bool {
	return f.Unknown && slices.Contains([]qos.Rule{qos.RuleTrustMode, qos.RuleClassifierBound, qos.RuleDataDSCPMap, qos.RulePFCEnabled}, f.Rule)
}

// Note is a fault seen on one port. Equal notes on a device become one Finding.
type Note struct {
	Rule qos.Rule
	// What names the thing judged. It identifies the finding across audits, so it holds nothing measured.
	What            string
	Expected, Found string
	// Text replaces the sentence made of What, Expected and Found; Detail follows it.
	Text, Detail string
	Advice       string
	Severity     Severity
	Topic        qos.Topic
	Unknown      bool
}

func (n Note) finding(device string) *Finding {
	r, _ := Get(n.Rule)
	f := &Finding{
		Rule: n.Rule, Severity: cmp.Or(n.Severity, r.Severity, Error), Device: device, Topic: cmp.Or(n.Topic, r.Topic),
		Message: n.Text, Expected: n.Expected, Found: n.Found, Unknown: n.Unknown, Advice: n.Advice, what: cmp.Or(n.What, n.Text),
	}
	if f.Message == "" {
		f.Message = fmt.Sprintf("%s: expected %s, found %s", n.What, n.Expected, n.Found)
	}
	if n.Detail != "" {
		f.Message += "; " + n.Detail
	}
	if n.Unknown {
		f.Severity = Info
	}
	return f
}

// assignKeys leaves ports and values out of a key, so that a fault keeps it as it spreads or
// shrinks. Only where a device has two findings on one subject does the later add what it found.
func assignKeys(findings []*Finding) {
	taken := map[string]bool{}
	for _, f := range findings {
		text := fmt.Sprintf("%s %q %q %t", f.Rule, f.Device, f.what, f.Unknown)
		for taken[text] {
			text += fmt.Sprintf(" %q %q", f.Expected, f.Found)
		}
		taken[text] = true
		sum := sha256.Sum256([]byte(text))
		f.Key = hex.EncodeToString(sum[:10])
	}
}

// Compare ranks findings: by the pairs that they expose, then by severity.
func Compare(a, b *Finding) int {
	if c := cmp.Or(cmp.Compare(b.Exposed, a.Exposed), b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(b.Unproved, a.Unproved)); c != 0 {
		return c
	}
	return cmp.Or(portname.Compare(a.Device, b.Device), position[a.Rule]-position[b.Rule], portname.Compare(a.Port, b.Port), cmp.Compare(a.Key, b.Key))
}
