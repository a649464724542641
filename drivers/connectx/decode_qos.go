package connectx

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/qos"
	"github.com/lossless-fabric/lossless/internal/quickjson"
)

var (
	statusLine = regexp.MustCompile(`WARNING: lldpad service|^\s*(DCBX mode:|Priority trust state:|prio:\d+ dscp:|Receive buffer size|Cable len:` +
		`|(enabled|buffer)\s+\d+\s+\d|tc: \d+ ratelimit|priority:\s+\d+\s*$)`)
	tcLine = regexp.MustCompile(`^tc: ([0-7]) ratelimit: (.+?), tsa: (?:(strict|vendor)|ets, bw: (\d{1,3})%)`)
)

// startsAnother reports whether line begins a new mlnx_qos reply.
func startsAnother(reply []string, line string) bool {
	for _, once := range []string{"DCBX mode:", "Priority trust state:", "enabled"} {
		if has := func(l string) bool { return strings.Contains(l, once) }; has(line) && slices.ContainsFunc(reply, has) {
			return true
		}
	}
	return false
}

// qosStatus is one reply of mlnx_qos.
type qosStatus struct {
	trust       string
	dscp        dscpMap
	prioTC, ets vector
	tc          int
	prios, tcs  qos.PrioSet // those seen
}

func (r *reader) mlnxQoS(port string, lines []string) error {
	r.declare(port)
	s := qosStatus{dscp: emptyMap(), tc: -1}
	for _, line := range lines {
		line = strings.Join(strings.Fields(line), " ")
		if statusLine.MatchString(line) && !r.statusRow(port, &s, line) {
			return fmt.Errorf("mlnx_qos output has a damaged row: %q", line)
		}
	}
	switch {
	case s.trust == "pcp":
		r.storeMap(port, emptyMap())
	case s.dscp.entries() != 0:
		r.storeMap(port, s.dscp)
	case s.trust == "dscp":
		r.Facts[netPath(port, "trust")] = s.trust
	}
	if s.prios != qos.AllPrios {
		return nil
	}
	// Without -a, a class that owns no priority is not shown. It holds whatever weight is missing.
	weighted := slices.ContainsFunc(s.tcs.Values(), func(tc int) bool { return s.ets[tc] >= 0 })
	for _, tc := range (^s.tcs).Values() {
		if s.ets[tc] = vendor; weighted {
			s.ets[tc] = max(0, 100-s.ets.total())
		}
	}
	r.storeETS(port, s.prioTC, s.ets)
	return nil
}

func (r *reader) statusRow(port string, s *qosStatus, line string) (ok bool) {
	label, value, _ := strings.Cut(line, ": ")
	word, rest, _ := strings.Cut(line, " ")
	list := strings.ReplaceAll(rest, " ", ",")
	switch {
	case strings.Contains(line, "lldpad"):
		r.Settings[lldpad] = "running"
	case label == "DCBX mode":
		mode := map[string]string{"OS controlled": "os", "Firmware controlled": "fw"}[value]
		r.Settings[netPath(port, "dcbx")] = mode
		return mode != ""
	case label == "Priority trust state":
		s.trust = value
	case label == "Cable len":
		r.Settings[netPath(port, "cable")] = value
		return number(value).Set
	case strings.HasPrefix(label, "Receive buffer size"):
		if sizes := strings.Split(value, ","); len(sizes) >= 8 {
			r.Derived[netPath(port, "buffer_size")] = strings.Join(sizes[:8], ",")
		}
	case word == "enabled":
		r.Settings[netPath(port, "pfc")] = list
		return parseVector(list, 0, 1).Set
	case word == "buffer":
		r.Derived[netPath(port, "prio_buffer")] = list
	case word == "tc:":
		m := tcLine.FindStringSubmatch(line)
		if m == nil {
			return false
		}
		s.tc = number(m[1]).V
		s.tcs |= qos.Prios(s.tc)
		s.ets[s.tc] = schedule(m[3], number(m[4]).V)
		if m[2] != "unlimited" {
			r.note(fmt.Sprintf("traffic class %d of %s is limited to %s, which no rule judges", s.tc, port, m[2]))
		}
		return s.ets[s.tc] <= 100
	case label == "priority":
		prio := number(value).Or(8)
		if prio > 7 || s.tc < 0 {
			return false
		}
		s.prios |= qos.Prios(prio)
		s.prioTC[prio] = s.tc
	default:
		prio := number(strings.TrimPrefix(word, "prio:")).Or(8)
		for _, item := range strings.FieldsFunc(strings.TrimPrefix(rest, "dscp:"), func(c rune) bool { return c == ',' || c == ' ' }) {
			dscp, ok := qos.ParseDSCP(item)
			if !ok || prio > 7 {
				return false
			}
			s.dscp[dscp] = prio
		}
	}
	return true
}

// schedule drops the weight of 100 that the driver reports for a class that has none.
func schedule(algorithm string, weight int) int {
	for code, name := range algorithms {
		if name == algorithm {
			return code
		}
	}
	return weight
}

func (r *reader) storeMap(port string, m dscpMap) {
	r.Facts[netPath(port, "map")] = ""
	m.store(r.Settings, port)
}

func (r *reader) storeETS(port string, prioTC, ets vector) {
	// Beside a class that has all 100, mlx5e_dcbnl_ieee_getets shows how the zero-weight classes split the leftovers.
	if slices.Contains(ets[:], 100) && ets.total() == 200 {
		for tc, weight := range ets {
			if weight > 0 && weight < 100 {
				ets[tc] = 0
			}
		}
	}
	r.Settings[netPath(port, "prio_tc")], r.Settings[netPath(port, "ets")] = prioTC.String(), ets.String()
}

// dcbReply is any one reply of dcb -j.
type dcbReply struct {
	PFC        []bool              `json:"prio_pfc"`
	Delay      *int                `json:"delay"`
	PrioTC     []int               `json:"prio_tc"`
	Algorithms []string            `json:"tc_tsa"`
	Weights    []int               `json:"tc_bw"`
	PrioBuffer []int               `json:"prio_buffer"`
	BufferSize []int               `json:"buffer_size"`
	DSCP       [][]json.RawMessage `json:"dscp_prio"` // from iproute2 6.5 each pair has a stray third item
	Host       bool                `json:"host"`
	IEEE       bool                `json:"ieee"`
}

// dcbJSON reads the reply to "dcb -j PART show". With no part it goes by the keys, and reports whether it knew them.
func (r *reader) dcbJSON(port, part string, data []byte) (found bool, err error) {
	d, seen := r.dcbs[string(data)]
	if !seen {
		switch err := quickjson.Unmarshal(data, &d); {
		case err == nil:
			r.dcbs[string(data)] = d
		case part != "":
			return false, fmt.Errorf("dcb's JSON: %w", err)
		default:
			d = dcbReply{}
		}
	}
	return r.storeDCB(port, part, d)
}

func (r *reader) storeDCB(port, part string, d dcbReply) (found bool, err error) {
	damaged := func(what string) error { return fmt.Errorf("dcb's %s is damaged or cut short", what) }
	switch {
	case d.PFC != nil || d.Delay != nil:
		if d.Delay != nil {
			r.Settings[netPath(port, "cable")] = strconv.Itoa(*d.Delay)
		}
		if d.PFC == nil {
			break
		}
		if len(d.PFC) != 8 {
			return false, damaged("PFC list")
		}
		var on vector
		for prio := range on {
			if d.PFC[prio] {
				on[prio] = 1
			}
		}
		r.Settings[netPath(port, "pfc")] = on.String()
	case d.Algorithms != nil && d.PrioTC != nil && d.Weights != nil:
		if len(d.Algorithms) != 8 || len(d.PrioTC) != 8 || len(d.Weights) != 8 || slices.Min(d.Weights) < 0 {
			return false, damaged("ETS table")
		}
		var ets vector
		for tc := range ets {
			ets[tc] = schedule(d.Algorithms[tc], d.Weights[tc])
		}
		if !parseVector(vector(d.PrioTC).String(), 0, 7).Set || slices.Max(ets[:]) > 100 {
			return false, damaged("ETS table")
		}
		r.storeETS(port, vector(d.PrioTC), ets)
	case len(d.PrioBuffer) == 8:
		r.Derived[netPath(port, "prio_buffer")] = vector(d.PrioBuffer).String()
		if len(d.BufferSize) == 8 {
			r.Derived[netPath(port, "buffer_size")] = vector(d.BufferSize).String()
		}
	case d.DSCP != nil || part == "app":
		m := emptyMap()
		for _, pair := range d.DSCP {
			if len(pair) < 2 {
				return false, damaged("DSCP table")
			}
			dscp, ok := qos.ParseDSCP(strings.Trim(string(pair[0]), `"`))
			prio := number(string(pair[1])).Or(-1)
			if !ok || prio < 0 || prio > 7 {
				return false, damaged("DSCP table")
			}
			m[dscp] = prio
		}
		r.storeMap(port, m)
	case d.Host:
		r.Settings[netPath(port, "dcbx")] = "os"
	case d.IEEE || part == "dcbx":
		r.Settings[netPath(port, "dcbx")] = "fw"
	default:
		return false, nil
	}
	r.declare(port)
	return true, nil
}

var (
	dcbRow  = regexp.MustCompile(`^\s*(prio-pfc|dscp-prio|prio-tc|tc-tsa|tc-bw|prio-buffer)((?:\s+\w+:\w*)+)\s*$`)
	dcbCap  = regexp.MustCompile(`^\s*pfc-cap \d+ .*\bdelay (\d+)`)
	dcbxRow = regexp.MustCompile(`^\s*((host|lld-managed|cee|ieee|static)\s*)+$`)
)

// dcbLine reads one row of dcb's text output into the shape of its JSON.
func (p *paste) dcbLine(line string) (found bool, err error) {
	if m := dcbCap.FindStringSubmatch(line); m != nil {
		return p.storeDCB(p.port, "", dcbReply{Delay: number(m[1]).Ptr()})
	}
	if dcbxRow.MatchString(line) && (p.dcbPart == "dcbx" || strings.Contains(line, "ieee")) {
		return p.storeDCB(p.port, "dcbx", dcbReply{Host: strings.Contains(line, "host")})
	}
	m := dcbRow.FindStringSubmatch(line)
	if m == nil {
		return false, nil
	}
	var d dcbReply
	var words []string
	var numbers []int
	for i, item := range strings.Fields(m[2]) {
		key, value, _ := strings.Cut(item, ":")
		words, numbers = append(words, value), append(numbers, number(value).Or(-1))
		switch {
		case m[1] == "dscp-prio":
			d.DSCP = append(d.DSCP, []json.RawMessage{json.RawMessage(key), json.RawMessage(value)})
		case key != strconv.Itoa(i), m[1] == "prio-pfc" && value != "on" && value != "off":
			return false, fmt.Errorf("dcb's %s row is damaged at %q", m[1], item)
		case m[1] == "prio-pfc":
			d.PFC = append(d.PFC, value == "on")
		}
	}
	switch m[1] {
	case "prio-buffer":
		d.PrioBuffer = numbers
	case "prio-tc":
		p.ets.PrioTC = numbers
	case "tc-tsa":
		p.ets.Algorithms = words
	case "tc-bw":
		p.ets.Weights = numbers
	}
	if p.ets.PrioTC != nil && p.ets.Algorithms != nil && p.ets.Weights != nil {
		d, p.ets = p.ets, dcbReply{}
	}
	return p.storeDCB(p.port, "", d)
}
