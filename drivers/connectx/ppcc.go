package connectx

import (
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/qos"
)

// The commands of the PPCC register that the scripts use. None changes state.
const (
	ppccName        = 0
	ppccEnabled     = 3
	ppccCounters    = 12
	ppccCounterName = 15
	ppccWords       = 55 // the length of the text array
)

// ppccField is one row of one mlxreg reply.
type ppccField struct {
	command, index int
	name           string
}

// ppcc holds the programmable congestion control register's replies, by PCI address.
type ppcc map[string]map[ppccField]uint32

func registersIn(all []section) ppcc {
	registers := ppcc{}
	for _, s := range all {
		if s.kind == "ppcc" {
			registers.add(s)
		}
	}
	return registers
}

// add reads "COMMAND INDEX" and the words of mlxreg's reply, whose rows are "FIELD | VALUE".
func (p ppcc) add(s section) {
	words := strings.Fields(s.rest)
	if p[s.name] == nil {
		p[s.name] = map[ppccField]uint32{}
	}
	for i := 3; i+1 < len(words); i++ {
		if words[i] != "|" || !strings.HasPrefix(words[i+1], "0x") {
			continue
		}
		if value, err := strconv.ParseUint(words[i+1], 0, 32); err == nil {
			p[s.name][ppccField{number(words[0]).V, number(words[1]).V, words[i-1]}] = uint32(value)
		}
	}
}

func (p ppcc) word(address string, command, index, word int) (uint32, bool) {
	value, ok := p[address][ppccField{command, index, "text[" + strconv.Itoa(word) + "]"}]
	return value, ok
}

// names gives the name in a reply's text, upper-cased, in both byte orders: the layout does not say which.
func (p ppcc) names(address string, command, index int) (names [2]string) {
	var texts [2][]byte
	for word := range ppccWords {
		value, _ := p.word(address, command, index, word)
		texts[0], texts[1] = binary.BigEndian.AppendUint32(texts[0], value), binary.LittleEndian.AppendUint32(texts[1], value)
		if value == 0 {
			break
		}
	}
	for i, text := range texts {
		name, _, _ := strings.Cut(strings.ReplaceAll(string(text), "\x00", ","), ",")
		names[i] = strings.ToUpper(strings.TrimSpace(name))
	}
	return names
}

// runsZTR is unknown for an enabled algorithm of another name.
func (p ppcc) runsZTR(address string) qos.Opt[bool] {
	enabled, ok := p[address][ppccField{ppccEnabled, 0, "value"}]
	if !ok || enabled == 0 {
		return qos.If(false, ok)
	}
	for _, name := range p.names(address, ppccName, 0) {
		if strings.Contains(name, "ZTR") || strings.Contains(name, "RTT") {
			return qos.Some(true)
		}
	}
	return qos.Opt[bool]{}
}

// runsNoAlgorithm reports whether the cards were asked, and each said that its algorithm is off.
func (p ppcc) runsNoAlgorithm() bool {
	for address := range p {
		if !p.runsZTR(address).Is(false) {
			return false
		}
	}
	return len(p) > 0
}

var ztrCounters = map[string]qos.Counter{"ZTR_CC_NUM_RTT": qos.ZTRProbes, "ZTR_CC_RTT_TIMEOUT_COUNTER": qos.ZTRTimeouts}

func (p ppcc) addCounters(address string, status *qos.PortStatus) {
	for index := range ppccWords {
		value, ok := p.word(address, ppccCounters, 0, index)
		if !ok {
			return
		}
		for _, name := range p.names(address, ppccCounterName, index) {
			if counter, known := ztrCounters[name]; known {
				status.Add(counter, qos.WholePort, uint64(value))
			}
		}
	}
}
