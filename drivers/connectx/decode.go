package connectx

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/device"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// reader builds one Config from replies and pasted output.
type reader struct {
	conf.Config
	job   *qos.Job
	tests []qos.Test
	// mtus holds those of any netdev, of which only the ports' are kept.
	mtus map[string]string
	// owner is the host whose prompt the settings followed.
	owner string
	// dcbs holds dcb's replies by their text, which most ports share.
	dcbs map[string]dcbReply
}

func newReader() *reader {
	return &reader{Config: newConfig(), mtus: map[string]string{}, dcbs: map[string]dcbReply{}}
}

func (r *reader) declare(port string) { r.Facts[netPath(port)] = "" }

// note records a sentence for State.Assumed.
func (r *reader) note(text string) { r.Facts[conf.P("note", text)] = "" }

var (
	signature = regexp.MustCompile(`(?m)^@ lossless-host 1$|Priority trust state:|DCBX mode: \w+ controlled|^\s*tc: \d ratelimit:|^\s*enabled(\s+[01]){8}\s*$` +
		`|^\s*(pfc-cap \d|prio-pfc \d:|dscp-prio \w+:\d|tc-tsa \d:|prio-tc \d:|prio-buffer \d:)|"(prio_pfc|dscp_prio|tc_tsa|prio_buffer|physical_state)"\s*:` +
		`|^\s*\S+\s+\d+\s+\d+\s+([0-9a-f]{4}:){7}[0-9a-f]{4}\s|^\s*link \S+/1 state |^Pause parameters for |^driver: mlx5_core` +
		`|^\s*Configurations:.*Next Boot|"tlv_configuration"|^[\s*]*(RO\s+)?(ROCE_CC_\w+|CNP_DSCP_P\d|USER_PROGRAMMABLE_CC|LLDP_NB_\w+)\s+\S` +
		`|^\s*\w[\w ]* (BW|Latency) Test\s*$|^\s*#bytes\s+#iterations|"BW_average"|NCCL (INFO|WARN) |(^|\s)NCCL_[A-Z0-9_]+=|name: "?NCCL_` +
		`|\bcma_roce_(tos|mode)\b|^\s*\S+ port 1 ==> |/ecn/roce_[nr]p/|/tc/1/traffic_class|/default_roce_(tos|mode)` +
		`|^[\s-]*"?kind"?: *"?Nic(ConfigurationTemplate|Device)\b|\\?"rdmaQoS\\?"|/nvidia/qos/config/`)
	// statusOnly is output of a host that says nothing of its settings.
	statusOnly = regexp.MustCompile(`(?m)^\s*([rt]x_prio\d_\w+:|np_cnp_sent) \d|^\d+: \S+: <\S*> mtu \d|^\s*\{\s*"lldp":\s*(\{\s*(\}|"interface")|\[)`)
	toolError  = regexp.MustCompile(`(?m)^(Netlink error: .*|ETS features are not supported.*|-E- Failed to open the device.*|Attribute read: .*)$`)
	crd        = regexp.MustCompile(`(?m)^kind: CustomResourceDefinition`)
	// ours is a contract or a fabric, which may quote NCCL variables.
	ours = regexp.MustCompile(`(?m)^kind: (contract|fabric)\b`)
)

// hints has a part of everything that detect matches. Looking for them first spares a switch's
// configuration the slow expressions.
var hints = strings.Split("lossless-host|Priority trust|DCBX mode|ratelimit:|enabled  |enabled\t|pfc-cap|prio-pfc|dscp-prio|tc-tsa|prio-tc|prio-buffer|"+
	"_prio|prio_|tc_tsa|physical_state|:0000:|/1 state|Pause parameters|mlx5_core|Next Boot|tlv_configuration|ROCE_CC|CNP_DSCP|PROGRAMMABLE_CC|LLDP_NB|"+
	"BW Test|Latency Test|#bytes|BW_average|NCCL|NicConfigurationTemplate|NicDevice|rdmaQoS|/nvidia/qos|np_cnp_sent|\"lldp\"|"+
	"_roce_|==>|/ecn/|traffic_class|> mtu |Netlink error|ETS features|-E- Failed|Attribute read", "|")

func detect(f device.File) int {
	hinted := func(hint string) bool { return bytes.Contains(f.Data, []byte(hint)) }
	switch {
	case !slices.ContainsFunc(hints, hinted) && !isNCCLConf(f.Name):
		return 0
	case crd.Match(f.Data), ours.Match(f.Data):
		return 0
	case signature.Match(f.Data):
		return 90
	case statusOnly.Match(f.Data), toolError.Match(f.Data), isNCCLConf(f.Name):
		return 20
	}
	return 0
}

func isNCCLConf(name string) bool { return strings.HasSuffix(path.Base(name), "nccl.conf") }

// Decode reads the files of one host. Files with only counters or neighbours are passed over.
func (platform) Decode(files []device.File) (conf.Config, error) {
	r := newReader()
	nothing := errors.New("no file to read")
	for _, f := range files {
		found, err := r.decode(f)
		switch {
		case err != nil:
			return conf.Config{}, fmt.Errorf("%s: %w", f.Name, err)
		case found:
			nothing = nil
		case toolError.Match(f.Data):
			return conf.Config{}, fmt.Errorf("%s: holds only a tool's error: %s", f.Name, toolError.Find(f.Data))
		case !statusOnly.Match(f.Data):
			return conf.Config{}, fmt.Errorf("%s: holds no output of mlnx_qos, dcb, show_gids, mlxconfig or perftest, no NCCL file or log, and no NIC manifest", f.Name)
		case nothing != nil:
			nothing = fmt.Errorf("%s: holds counters or neighbours but no settings; add the output of mlnx_qos or dcb", f.Name)
		}
	}
	if nothing != nil {
		return conf.Config{}, nothing
	}
	return r.finish()
}

func (r *reader) decode(f device.File) (found bool, err error) {
	text := string(f.Data)
	switch {
	case strings.Contains("\n"+text, "\n"+replyStart):
		all, err := sections(text)
		if err != nil {
			return false, err
		}
		return true, r.reply(all)
	case crd.MatchString(text):
		return false, errors.New("this defines a Kubernetes resource and sets nothing; give a NicConfigurationTemplate or a NicDevice")
	case manifestSignature.MatchString(text):
		return r.manifests(text)
	}
	p := paste{reader: r, port: anyPort, ncclFile: isNCCLConf(f.Name)}
	if p.ncclFile {
		r.Facts[factNCCL], p.found = "", true
	}
	err = p.read(text)
	return p.found, err
}

// finish gives unnamed output to the only named port, if there is one, and stores logs and tests.
func (r *reader) finish() (conf.Config, error) {
	ports := view(r.Config).ports()
	if i := slices.Index(ports, anyPort); i >= 0 && len(ports) == 2 {
		for _, t := range []conf.Tree{r.Facts, r.Settings, r.Derived} {
			for p, value := range t.Under(netPath(anyPort)) {
				delete(t, p)
				if to := netPath(ports[1-i], p.Segments()[2:]...); t.Entry(to).Absent {
					t[to] = value
				}
			}
		}
	}
	r.attach()
	if r.job != nil {
		data, err := json.Marshal(r.job)
		if err != nil {
			return conf.Config{}, err
		}
		r.Facts[conf.P("job")] = string(data)
	}
	for i, test := range r.tests {
		data, err := json.Marshal(test)
		if err != nil {
			return conf.Config{}, err
		}
		r.Facts[conf.P("test", strconv.Itoa(i))] = string(data)
	}
	return r.Config, nil
}

// paste reads a terminal log: any mix of prompts, echoed commands and their output.
type paste struct {
	*reader
	port     string // named by the last command
	dcbPart  string // the object of the last command, if that was dcb's
	card     string // of the last mlxconfig reply
	ncclFile bool
	status   []string // an mlnx_qos reply so far
	ets      dcbReply // the rows of dcb ets show so far
	test     perftest
	found    bool
	host     string // of the last prompt
	changed  bool   // the last command set something
	awaited  func(reply string) bool
	variable string // the NCCL variable that a manifest has just named
}

var (
	echoed  = regexp.MustCompile(`\b(?:mlnx_qos\b.*?\s(?:-i|--interface)[ =]*|dcb\s+(?:-\S+\s+)*(\w+)\s+\w+\s+dev\s+|ethtool\s+-[ai]\s+|^Pause parameters for )([^\s;|:]+)`)
	setsQoS = regexp.MustCompile(`\s(--(trust|pfc|dscp2prio|prio_tc|tsa|tcbw|dcbx|cable_len|prio2buffer|buffer_size)|-[fpst])\b`)
	nvCard  = regexp.MustCompile(`(?:^\s*(?:PCI )?[Dd]evice:\s+|m(?:lx|st)config\b.*\s-d\s*)(\S+)`)
)

func (p *paste) read(text string) error {
	for line := 1; text != ""; line++ {
		used, err := p.json(text)
		if used == 0 {
			first, _, _ := strings.Cut(text, "\n")
			used, err = min(len(first)+1, len(text)), p.line(first)
		} else {
			line += strings.Count(text[:used], "\n") - 1
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		text = text[used:]
	}
	p.endTest()
	return p.endStatus()
}

var jsonStart = regexp.MustCompile(`\A[ \t]{0,4}(\[\s*)?\{`)

// json reads a value at the start of text, and returns its length.
func (p *paste) json(text string) (used int, err error) {
	var value json.RawMessage
	decoder := json.NewDecoder(strings.NewReader(text))
	if isJSON := jsonStart.MatchString(text) && decoder.Decode(&value) == nil; !isJSON {
		return 0, nil
	}
	found, err := p.dcbJSON(p.port, p.dcbPart, value)
	p.dcbPart = ""
	if found || p.rdmaLinks(value, true) || p.nvJSON(value) || p.perftestJSON(value) || p.netnsLine(string(value)) {
		p.found = true
	}
	return int(decoder.InputOffset()), err
}

func (p *paste) line(line string) error {
	if p.shellLine(line) {
		p.found = true
		return p.claim()
	}
	if m := shellPrompt.FindStringSubmatch(line); m != nil {
		p.host = m[1]
	}
	if m := portHeading.FindStringSubmatch(line); m != nil && netdevName.MatchString(m[1]) {
		err := p.endStatus()
		p.port = m[1]
		return err
	}
	if m := echoed.FindStringSubmatch(line); m != nil {
		err := errors.Join(p.endStatus(), p.claim())
		p.changed = setsQoS.MatchString(line)
		p.port, p.dcbPart, p.ets = anyPort, m[1], dcbReply{}
		if name := strings.Trim(m[2], `"'`); netdevName.MatchString(name) {
			p.port = name
		}
		return err
	}
	if m := nvCard.FindStringSubmatch(line); m != nil {
		p.card = cardOf(m[1])
	}
	if statusLine.MatchString(line) {
		var err error
		if startsAnother(p.status, line) {
			err = p.endStatus()
		}
		p.status = append(p.status, line)
		return err
	}
	found, err := p.dcbLine(line)
	if found || p.ncclLine(line) || p.gidLine(line) || p.perftestLine(line) || p.ethtoolLine(p.port, line) || p.nvLine(p.card, line) || p.netnsLine(line) {
		p.found = true
	}
	return err
}

func (p *paste) endStatus() error {
	if p.status == nil {
		return nil
	}
	lines, before := p.status, p.Settings.Under(netPath(p.port))
	p.status, p.found = nil, true
	err := p.mlnxQoS(p.port, lines)
	if _, again := before[netPath(p.port, "pfc")]; again && p.port == anyPort && !p.changed && !maps.Equal(before, p.Settings.Under(netPath(p.port))) {
		p.Facts[factOverwritten] = ""
	}
	return err
}
