package connectx

import (
	"cmp"
	_ "embed" // the scripts
	"encoding/base64"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/conf"
)

var (
	//go:embed scripts/common.sh
	commonScript string
	//go:embed scripts/read.sh
	settingsScript string
	//go:embed scripts/firmware.sh
	firmwareScript string
	//go:embed scripts/observe.sh
	countersScript string
	//go:embed scripts/algorithm.sh
	algorithmScript string
	//go:embed scripts/nccl.sh
	ncclFunction string

	readScript    = commonScript + settingsScript + firmwareScript + endScript
	observeScript = commonScript + countersScript + algorithmScript + endScript
	// These leave out the firmware tools, which take seconds. Killing one can leave the card's semaphore held.
	quickScript = commonScript + settingsScript + endScript
	briefScript = commonScript + countersScript + endScript
)

const (
	replyStart = "@ lossless-host 1\n"
	endScript  = "echo '@ end'\n"
)

// section is one part of a script's reply. rest is what follows the name on the heading.
type section struct {
	kind, name, rest string
	lines            []string
}

func (s section) text() string { return strings.Join(s.lines, "\n") }

// sections splits a reply, skipping what a login script printed before it.
func sections(reply string) ([]section, error) {
	start := strings.Index(reply, replyStart)
	if start < 0 {
		return nil, errors.New("the script did not run")
	}
	var all []section
	for line := range strings.SplitSeq(reply[start:], "\n") {
		heading, ok := strings.CutPrefix(line, "@ ")
		switch {
		case heading == "end" && ok:
			return all, nil
		case heading == "failed" && ok:
			all[len(all)-1] = section{}
		case ok:
			parts := append(strings.SplitN(heading, " ", 3), "", "")
			all = append(all, section{kind: parts[0], name: parts[1], rest: parts[2]})
		case line != "":
			all[len(all)-1].lines = append(all[len(all)-1].lines, line)
		}
	}
	return nil, errors.New("the script's output is cut short")
}

// reply reads the sections that describe a configuration.
func (r *reader) reply(all []section) error {
	for _, s := range all {
		var err error
		switch s.kind {
		case "lossless-host":
			s.each(r.hostValue)
		case "net":
			r.declare(s.name)
			s.each(func(key, value string) { r.netValue(s.name, key, value) })
		case "rdma":
			s.each(func(key, value string) { r.rdmaValue(s.name, key, value) })
		case "tclass":
			r.trafficClass(s.name, strings.Join(s.lines, ";"))
		case "ethtool":
			for _, line := range s.lines {
				r.ethtoolLine(s.name, line)
			}
		case "mlnx_qos":
			err = r.mlnxQoS(s.name, s.lines)
		case "dcb-pfc", "dcb-dcbx", "dcb-ets", "dcb-app", "dcb-buffer":
			_, err = r.dcbJSON(s.name, strings.TrimPrefix(s.kind, "dcb-"), []byte(s.text()))
		case "rdma-link":
			r.rdmaLinks([]byte(s.text()), false)
		case "rdma-system":
			r.netnsLine(s.text())
		case "addresses":
			r.addresses([]byte(s.text()))
		case "nccl":
			r.Facts[factNCCL] = ""
			for _, line := range s.lines {
				r.ncclConfLine(line)
			}
		case "file":
			err = r.file(s)
		case "site":
			r.Facts[conf.P("site", s.name)] += s.text() + "\n"
		case "nv":
			for row := range strings.SplitSeq(s.rest, ";") {
				r.nvLine(s.name, row)
			}
		}
		if err != nil {
			return fmt.Errorf("%s of %s: %w", s.kind, s.name, err)
		}
	}
	registers := registersIn(all)
	for address := range registers {
		if ztr := registers.runsZTR(address); ztr.Set {
			r.Facts[conf.P("ztr", address)] = ztr.String()
		}
	}
	return nil
}

func (s section) each(visit func(key, value string)) {
	for _, line := range s.lines {
		if i := strings.IndexAny(line, ": "); i > 0 {
			visit(line[:i], strings.TrimSpace(line[i+1:]))
		}
	}
}

func (r *reader) hostValue(key, value string) {
	switch key {
	case "name", "release", "root":
		r.Facts[conf.P("host", key)] = value
	case "tool":
		r.Facts[conf.P("tool", value)] = ""
	case "lldpad": // pgrep's status; anything else means that it could not tell
		if state, ok := map[string]string{"0": "running", "1": "stopped"}[value]; ok {
			r.Settings[lldpad] = state
		}
	case "operator":
		r.Facts[factManager] = operator
	case "enabled":
		r.Settings[bootEnabled] = "no"
		if value == "enabled" {
			r.Settings[bootEnabled] = "yes"
		}
	case "failed":
		r.Derived[bootFailed] = value
	}
}

func (r *reader) netValue(port, key, value string) {
	if key = strings.TrimPrefix(key, "device/"); !strings.HasPrefix(key, "ecn/") && !strings.HasPrefix(key, "cc_params/") {
		switch key {
		case "rdma":
			if value = path.Base(value); value != "*" { // a pattern stays when nothing matches it
				r.Facts[netPath(port, key)] = value
			}
		case "mtu":
			r.Settings[netPath(port, key)] = value
		case "master/mtu":
			r.Settings[netPath(r.Facts[netPath(port, "bond")], "mtu")] = value
		case "flags":
			const iffUp = 1 // the other flags change with every packet capture
			if flags, err := strconv.ParseUint(value, 0, 32); err == nil && flags&iffUp == 0 {
				r.Facts[netPath(port, "shutdown")] = ""
			}
		default:
			r.Facts[netPath(port, key)] = value
		}
		return
	}
	if !number(value).Set {
		return
	}
	if parts := strings.Split(key, "/"); len(parts) == 4 && parts[2] == "enable" {
		r.Settings[netPath(port, parts[1], parts[3])] = value
	}
	if key == "cc_params/"+cnpPrioMode {
		r.Settings[netPath(port, "cc", cnpPrioMode)] = value
	}
	for _, p := range ccParams {
		if !strings.HasSuffix(key, p.name) && !strings.HasSuffix(key, p.debugfs) {
			continue
		}
		switch key {
		case "cc_params/" + p.debugfs:
			r.Facts[netPath(port, "cc")] = viaDebugfs
			fallthrough
		case "ecn/" + p.dir + "/" + p.name:
			r.Settings[netPath(port, "cc", p.name)] = value
		}
	}
}

func roceVersion(text string) string {
	switch text {
	case "RoCE v2", "v2":
		return "2"
	case "IB/RoCE v1", "v1":
		return "1"
	}
	return ""
}

func (r *reader) rdmaValue(dev, key, value string) {
	dir, index := path.Split(key)
	switch cmp.Or(dir, key) {
	case "default_roce_tos":
		r.Settings.Put(conf.Entry{Path: rdmaPath(dev, "tos"), Value: value, Absent: !number(value).Set})
	case "default_roce_mode":
		r.Settings.Put(conf.Entry{Path: rdmaPath(dev, "mode"), Value: roceVersion(value), Absent: roceVersion(value) == ""})
	case "tclass":
		r.trafficClass(dev, value)
	case "gids/":
		r.Facts[rdmaPath(dev, "gid", index)] = value
	case "gid_attrs/types/":
		r.Facts[rdmaPath(dev, "gid", index, "type")] = value
	case "gid_attrs/ndevs/":
		r.Facts[rdmaPath(dev, "gid", index, "netdev")] = value
	default:
		r.Facts[rdmaPath(dev, key)] = value
	}
}

// trafficClass reads the file's lines, joined by ";". It is empty when nothing is forced.
func (r *reader) trafficClass(dev, text string) {
	at := rdmaPath(dev, "tclass")
	if text == "absent" {
		r.Facts[at] = text
		return
	}
	r.Settings[at] = "-1"
	for line := range strings.SplitSeq(text, ";") {
		if global, ok := strings.CutPrefix(line, "Global tclass="); ok {
			r.Settings[at] = global
		} else if line != "" {
			r.Facts[rdmaPath(dev, "rule", line)] = ""
		}
	}
}

func (r *reader) file(s section) error {
	text, err := base64.StdEncoding.DecodeString(s.text())
	if err == nil && slices.Contains(bootFiles, s.name) {
		r.Settings[conf.P("file", s.name)] = string(text)
	}
	return err
}
