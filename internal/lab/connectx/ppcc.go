package connectx

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"
)

// ppccReply holds the fields of the PPCC register that a command fills in.
type ppccReply struct {
	value uint32
	text  []byte
}

// The counters have the names of NVIDIA's ZTR-RTT guide. Their order and the parameter are invented: ask with 0x5 and 0xF.
var (
	ztrCounters = []string{"ZTR_CC_CNP_HANDLE_COUNTER", "ZTR_CC_RTT_TIMEOUT_COUNTER", "ZTR_CC_NUM_RTT"}
	ztrParams   = []counter{{"ZTR_CC_BASE_RTT", 13000}}
)

// ppcc answers the commands that only read. Slot 0 holds ZTR-RTT, which runs once legacy DCQCN is
// off in firmware, and slot 15 holds DCQCN.
func (n *nic) ppcc(command, slot, index uint64) (r ppccReply, ok bool) {
	legacy, ztr := n.firmware(n.current, "ROCE_CC_LEGACY_DCQCN") == 1, slot == 0
	switch {
	case command == 0 && (ztr || slot == 15):
		r.value, r.text = 1, []byte(pick(ztr, "ZTR_RTTCC, RTT-based congestion control", "DCQCN, ECN-based congestion control"))
	case command == 3:
		if ztr && !legacy || slot == 15 && legacy {
			r.value = 1
		}
	case !ztr:
		return r, command == 0 || command == 4 || command == 0xe
	case command == 4:
		r.value = uint32(len(ztrParams) & 0xffff)
	case command == 5 && index < uint64(len(ztrParams)):
		r.text = []byte(ztrParams[index].name + ", parameter")
	case command == 6 && index < uint64(len(ztrParams)):
		r.value = uint32(ztrParams[index].value & 0xffffffff)
	case command == 0xe:
		r.value = uint32(len(ztrCounters) & 0xffff)
	case command == 0xf && index < uint64(len(ztrCounters)):
		r.text = []byte(ztrCounters[index] + ", counter")
	case command == 0xc:
		c := n.host.box.Counters(n.name).RDMA
		for _, v := range []uint64{c.RPHandled, c.ZTRTimeouts, c.ZTRProbes} {
			r.text = binary.BigEndian.AppendUint32(r.text, uint32(v&0xffffffff))
		}
	default:
		return r, false
	}
	return r, true
}

func mlxreg(c *call, o options) int {
	n := c.card(o.get("d"))
	if n == nil {
		return 1
	}
	if o.get("reg_name") != "PPCC" || !o.has("g") {
		return c.toolError("only --get of the register PPCC is emulated")
	}
	fields := map[string]uint64{}
	for pair := range strings.SplitSeq(strings.Trim(o.get("o")+","+o.get("i"), ","), ",") {
		name, text, _ := strings.Cut(pair, "=")
		v, err := strconv.ParseUint(text, 0, 32)
		if err != nil {
			return c.toolError("Argument: %s is invalid.", pair)
		}
		fields[name] = v
	}
	indexes := []string{"lp_msb", "pnat", "local_port", "algo_slot", "algo_param_index"}
	for _, name := range indexes {
		if _, ok := fields[name]; !ok {
			return c.toolError("Index: %s was not provided", name)
		}
	}
	var r ppccReply
	var ok bool
	c.look(func() { r, ok = n.ppcc(fields["cmd_type"], fields["algo_slot"], fields["algo_param_index"]) })
	if !ok {
		return c.toolError("Failed to send access register: ME_REG_ACCESS_BAD_PARAM")
	}
	rule := strings.Repeat("=", 35)
	c.printf("Sending access register...\n\nField Name            | Data    \n%s\n", rule)
	row := func(name string, v uint64) {
		c.out.WriteString(name)
		c.out.WriteString(strings.Repeat(" ", max(21-len(name), 0)))
		c.out.WriteString(" | 0x")
		c.out.Write(append(hex.AppendEncode(c.out.AvailableBuffer(), binary.BigEndian.AppendUint32(nil, uint32(v&0xffffffff))), '\n'))
	}
	fields["value"], fields["text_length"], fields["counter_en"] = uint64(r.value), uint64(len(r.text)), 1
	for name := range strings.FieldsSeq("cmd_type " + join(indexes, " ") +
		" value param_value1 param_value2 param_value3 sl_bitmask prm sl_bitmask_support counter_en trace_en text_length") {
		row(name, fields[name])
	}
	var text [220]byte
	copy(text[:], r.text)
	for i := range len(text) / 4 {
		row("text["+strconv.Itoa(i)+"]", uint64(binary.BigEndian.Uint32(text[4*i:])))
	}
	c.printf("%s\n", rule)
	return 0
}
