package connectx

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

var (
	dcbxFlags = []string{"host", "lld-managed", "cee", "ieee", "static"} // in bit order
	dscpNames = map[int]string{
		0: "default", 8: "CS1", 10: "AF11", 12: "AF12", 14: "AF13", 16: "CS2", 18: "AF21", 20: "AF22", 22: "AF23", 24: "CS3",
		26: "AF31", 28: "AF32", 30: "AF33", 32: "CS4", 34: "AF41", 36: "AF42", 38: "AF43", 40: "CS5", 46: "EF", 48: "CS6", 56: "CS7",
	}
)

// iprouteFlags takes the leading flags of an iproute2 program. Each is known by its first letter.
func (c *call) iprouteFlags(known string) (flags string, ok bool) {
	for len(c.args) > 0 && strings.HasPrefix(c.args[0], "-") {
		name := strings.TrimLeft(c.args[0], "-")
		if c.name == "ip" || strings.HasPrefix(c.args[0], "--") || name == "json" {
			name = name[:min(1, len(name))]
		}
		if name == "" || strings.Trim(name, known) != "" {
			c.complain(0, "Option \"%s\" is unknown, try \"%s help\".", c.args[0], c.name)
			return "", false
		}
		flags, c.args = flags+name, c.args[1:]
	}
	return flags, true
}

func unknownWord(word string) error { return messagef("What is \"%s\"?", word) }

// dcb follows iproute2's dcb/.
func dcb(c *call) int {
	flags, ok := c.iprouteFlags("jNps")
	if !ok {
		return 1
	}
	if len(c.args) < 4 || c.args[2] != "dev" {
		return c.complain(1, "Usage: dcb [ -j | -N ] { app | buffer | dcbx | ets | pfc } COMMAND dev DEV")
	}
	object, verb, words := c.args[0], c.args[1], c.args[4:]
	if !slices.Contains([]string{"app", "apptrust", "buffer", "dcbx", "ets", "pfc"}, object) {
		return c.complain(1, "Object \"%s\" is unknown", object)
	}
	d := c.host.netdevNamed(c.args[3])
	if d == nil {
		return c.complain(1, "Attribute read: %v", errNoDevice)
	}
	n := d.nic
	if n == nil || object == "apptrust" {
		return c.complain(1, "Attribute read: %v", errUnsupported)
	}
	var apply func([]string) error
	switch object + " " + verb {
	case object + " show":
		var rows [][]dcbField
		c.look(func() { rows = n.dcbFields(object, strings.Contains(flags, "N")) })
		return dcbShow(c, rows, words, strings.Contains(flags, "j"))
	case "pfc set":
		apply = n.dcbSetPFC
	case "ets set":
		apply = n.dcbSetETS
	case "buffer set":
		apply = n.dcbSetBuffer
	case "dcbx set":
		apply = n.dcbSetDCBX
	case "app add", "app del", "app replace", "app flush":
		apply = func(words []string) error { return n.dcbApp(verb, words) }
	default:
		return c.complain(1, "%v", unknownWord(verb))
	}
	var refusal errno
	switch err := c.admin(func() error { return apply(words) }); {
	case err == nil:
		return 0
	case !errors.As(err, &refusal):
		return c.complain(1, "%v", err)
	case verb == "replace": // it exits 0 after failing
		return c.complain(0, "Attribute write: %v\nCould not add new APP entries", err)
	default:
		return c.complain(1, "Attribute write: %v", err)
	}
}

// dcbField is one attribute, in both output forms.
type dcbField struct{ name, text, json string }

func numbersField(name string, values [8]int) dcbField {
	return dcbField{name, pairs(values[:]), "[" + join(values[:], ",") + "]"}
}

func numberField(name string, v int) dcbField {
	return dcbField{name, strconv.Itoa(v), strconv.Itoa(v)}
}

func tsaField(name string, tsa []string) dcbField {
	return dcbField{name, pairs(tsa), `["` + join(tsa, `","`) + `"]`}
}

// dcbFields returns an object's attributes, grouped by line of text.
func (n *nic) dcbFields(object string, numeric bool) [][]dcbField {
	switch object {
	case "pfc":
		return [][]dcbField{
			{numberField("pfc-cap", 8), {"macsec-bypass", "off", "false"}, numberField("delay", n.cable)},
			{{"prio-pfc", pairs(n.pfcWords("on", "off")), "[" + join(n.pfcWords("true", "false"), ",") + "]"}},
		}
	case "ets":
		return [][]dcbField{
			{{"willing", "off", "false"}, numberField("ets-cap", 8), {"cbs", "off", "false"}},
			{numbersField("tc-bw", n.ets.weight)}, {numbersField("pg-bw", [8]int{})}, {tsaField("tc-tsa", n.ets.tsa[:])},
			{numbersField("prio-tc", n.ets.prioTC)}, {numbersField("reco-tc-bw", [8]int{})},
			{tsaField("reco-tc-tsa", slices.Repeat([]string{tsaStrict}, 8))}, {numbersField("reco-prio-tc", [8]int{})},
		}
	case "buffer":
		sizes := numbersField("buffer-size", n.buffers.size)
		sizes.text = strings.ReplaceAll(sizes.text, " ", "b ") + "b"
		return [][]dcbField{
			{numbersField("prio-buffer", n.buffers.ofPrio)}, {sizes},
			{{"total-size", fmt.Sprint(totalBuffer, "b"), fmt.Sprint(totalBuffer)}},
		}
	case "dcbx":
		var set []dcbField
		for i, name := range dcbxFlags {
			if n.dcbx>>i&1 == 1 {
				set = append(set, dcbField{name, "", "true"})
			}
		}
		return [][]dcbField{set}
	}
	var text, json []string
	for _, dscp := range slices.Sorted(slices.Values(n.apps)) {
		name, number, prio := dscpNames[dscp], strconv.Itoa(dscp), strconv.Itoa(int(n.dscpMap[dscp]))
		text = append(text, pick(numeric || name == "", number, name)+":"+prio)
		// From iproute2 6.5 each pair carries a stray space. The doca variant has an older release.
		json = append(json, "["+number+","+prio+pick(n.host.doca(), "]", `," "]`))
	}
	if text == nil {
		return nil
	}
	return [][]dcbField{{{"dscp-prio", join(text, " "), "[" + join(json, ",") + "]"}}}
}

func dcbShow(c *call, rows [][]dcbField, wanted []string, asJSON bool) int {
	if all := slices.Concat(rows...); len(wanted) > 0 {
		rows = nil
		for _, name := range wanted {
			if i := slices.IndexFunc(all, func(f dcbField) bool { return f.name == name }); i >= 0 {
				rows = append(rows, all[i:i+1])
			} else if name != "dscp-prio" && name != "default-prio" {
				return c.complain(1, "%v", unknownWord(name))
			}
		}
	}
	if asJSON {
		var members []string
		for _, f := range slices.Concat(rows...) {
			members = append(members, `"`+strings.ReplaceAll(f.name, "-", "_")+`":`+f.json)
		}
		c.printf("{%s}\n", strings.Join(members, ","))
		return 0
	}
	for _, row := range rows {
		for _, f := range row {
			c.printf("%s ", strings.TrimSpace(f.name+" "+f.text))
		}
		c.printf("\n")
	}
	return 0
}

// dcbParse gives each keyword's values to its reader: a run of KEY:VALUE words, or else one word.
func dcbParse(words []string, readers map[string]func(string) error) error {
	for len(words) > 0 {
		read, end := readers[words[0]], 2
		if read == nil {
			return unknownWord(words[0])
		}
		if len(words) < 2 {
			return message(`Command line is not complete. Try option "help"`)
		}
		for end < len(words) && strings.Contains(words[end], ":") {
			end++
		}
		for _, value := range words[1:end] {
			if read(value) != nil {
				return messagef("Invalid %s mapping %s", words[0], value) // invented
			}
		}
		words = words[end:]
	}
	return nil
}

func upTo(high int) func(string) (int, error) {
	return func(text string) (int, error) { return qosNumber(text, "", high) }
}

func oneOf(names ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if !slices.Contains(names, text) {
			return "", errInvalid
		}
		return text, nil
	}
}

// mapping reads INDEX:VALUE or all:VALUE into an array.
func mapping[T int | string](into *[8]T, parse func(string) (T, error)) func(string) error {
	return func(word string) error {
		key, text, _ := strings.Cut(word, ":")
		value, err := parse(text)
		if err != nil {
			return err
		}
		if key == "all" {
			*into = [8]T(slices.Repeat([]T{value}, 8))
			return nil
		}
		i, err := upTo(7)(key)
		if err == nil {
			into[i] = value
		}
		return err
	}
}

// unused accepts an attribute that mlx5 does not act on.
func unused(word string) error {
	_, err := oneOf("on", "off", "8")(word)
	return err
}

func (n *nic) dcbSetPFC(words []string) error {
	enabled, cable := [8]string(n.pfcWords("on", "off")), n.cable
	err := dcbParse(words, map[string]func(string) error{
		"prio-pfc": mapping(&enabled, oneOf("on", "off")), "macsec-bypass": unused, "pfc-cap": unused,
		"delay": func(word string) (err error) { cable, err = upTo(0xffff)(word); return err },
	})
	if err != nil {
		return err
	}
	var bits [8]int
	for p, word := range enabled {
		bits[p] = bit(word == "on")
	}
	n.setPFC(vectorOf(bits), cable)
	return nil
}

// dcbSetETS merges with what it read, and then totals the weights of every class, ETS or not.
func (n *nic) dcbSetETS(words []string) error {
	e := n.ets
	err := dcbParse(words, map[string]func(string) error{
		"tc-tsa": mapping(&e.tsa, oneOf(tsaETS, tsaStrict, tsaVendor)), "tc-bw": mapping(&e.weight, upTo(100)),
		"prio-tc": mapping(&e.prioTC, upTo(7)), "willing": unused,
	})
	if err != nil {
		return err
	}
	if total, want := sum(e.weight), 100*bit(slices.Contains(e.tsa[:], tsaETS)); total != 100 && total != want {
		return messagef("Bandwidth percentages in tc-bw sum to %d%%, expected %d%%", total, want)
	}
	return n.setETS(e)
}

func (n *nic) dcbSetBuffer(words []string) error {
	b := n.buffers
	size := func(text string) (int, error) {
		count, kilo := strings.CutSuffix(strings.TrimSuffix(strings.ToLower(text), "b"), "k")
		v, err := upTo(unbounded)(count)
		return v << (10 * bit(kilo)), err
	}
	if err := dcbParse(words, map[string]func(string) error{"prio-buffer": mapping(&b.ofPrio, upTo(7)), "buffer-size": mapping(&b.size, size)}); err != nil {
		return err
	}
	return n.setBuffers(b)
}

func (n *nic) dcbSetDCBX(words []string) error {
	mode := 0
	for _, word := range words {
		i := slices.Index(dcbxFlags, word)
		if i < 0 {
			return unknownWord(word)
		}
		mode |= 1 << i
	}
	return n.setDCBX(mode)
}

func (n *nic) dcbApp(verb string, words []string) error {
	if verb == "flush" {
		if len(words) > 0 && words[0] != "dscp-prio" {
			return unknownWord(words[0])
		}
		n.flushApps()
		return nil
	}
	var apps [][2]int
	err := dcbParse(words, map[string]func(string) error{"dscp-prio": func(word string) error {
		key, value, _ := strings.Cut(word, ":")
		for dscp, name := range dscpNames {
			if name == key {
				key = strconv.Itoa(dscp)
			}
		}
		prio, err := upTo(7)(value)
		if key == "all" {
			for dscp := range 64 {
				apps = append(apps, [2]int{dscp, prio})
			}
			return err
		}
		dscp, badKey := strconv.ParseUint(key, 0, 6)
		apps = append(apps, [2]int{int(dscp & 63), prio})
		return errors.Join(err, badKey)
	}})
	for i := 0; err == nil && i < len(apps); i++ {
		if dscp, prio := apps[i][0], apps[i][1]; verb == "del" {
			err = n.deleteApp(dscp, prio)
		} else if verb == "add" || !n.hasApp(dscp, prio) {
			n.addApp(dscp, prio)
		}
	}
	return err
}
