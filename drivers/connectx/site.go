package connectx

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/lossless-fabric/lossless/internal/conf"
	"github.com/lossless-fabric/lossless/internal/qos"
)

// siteBoot is what the site's own boot jobs make of a freshly loaded driver. They are read and never written.
type siteBoot struct {
	host           // the settings that they leave
	units []string // the jobs
	// maps holds the DSCP entries of each port that they name. The Settings here leave those out: most lines edit them.
	maps map[string]dscpMap
	// opaque means that a job has variables, conditions or commands that cannot be followed.
	opaque bool
	// unsound means that a job has failed, or that no udev rule runs it again after a driver reload.
	unsound bool
}

var factorySettings = sync.OnceValue(func() conf.Tree { return blank([]string{anyPort}, true).Settings })

func (h host) siteBoot() siteBoot {
	b := siteBoot{units: h.facts.At("site").Keys()}
	if b.units == nil {
		return b
	}
	b.host, b.maps = h.with(make(conf.Tree, len(h.Settings)/2)), map[string]dscpMap{}
	factory, factoryPort := factorySettings(), netPath(anyPort, "")
	for at, value := range h.Settings {
		area, rest, _ := at.Cut()
		_, rest, _ = rest.Cut()
		switch key, _, _ := rest.Cut(); {
		case area == "net" && key == "dscp":
		case area == "net" && key != "mtu" && key != "dcbx": // those come from the network manager and the firmware
			b.Settings[at] = cmp.Or(factory[factoryPort+rest], value)
		case area == "rdma":
			b.Settings[at] = factory.Get("rdma", "mlx5_0", key)
		default:
			b.Settings[at] = value
		}
	}
	for _, unit := range b.units {
		lines := strings.Split(h.facts.At("site", unit).Value(), "\n")
		b.unsound = b.unsound || slices.Contains(lines, "failed") || !slices.Contains(lines, "reloads")
		for _, line := range lines {
			if words := strings.Fields(line); len(words) > 0 && line != "failed" && line != "reloads" && !b.run(words) {
				b.opaque = true
			}
		}
	}
	return b
}

// pending is a port's DCB state as the lines so far leave it.
func (b *siteBoot) pending(port string) dcb {
	d := b.scheduling(port)
	entries, edited := b.maps[port]
	if !edited {
		entries = emptyMap()
	}
	d.dscp = qos.If(entries, b.facts.At("net", port, "map").Exists())
	return d
}

// persistent compares the outcome with what is running on the ports that the jobs name.
func (b siteBoot) persistent(running host) qos.Opt[bool] {
	if b.units == nil || b.unsound {
		return qos.Some(false)
	}
	if b.opaque {
		return qos.Opt[bool]{}
	}
	var paths []conf.Path
	for port, entries := range b.maps {
		if running.dcb(port).dscp.V != entries {
			return qos.Some(false)
		}
		paths = append(paths, rdmaPath(running.rdma(port)))
		for _, netdev := range running.stack(port) {
			paths = append(paths, netPath(netdev))
		}
	}
	for at, value := range b.Settings {
		if running.Settings[at] != value && slices.ContainsFunc(paths, at.Within) {
			return qos.Some(false)
		}
	}
	return qos.If(true, running.Facts[factRoot] != "no")
}

// put sets a value that the host shows.
func (b *siteBoot) put(at conf.Path, value string) {
	if _, shown := b.Settings[at]; shown {
		b.Settings[at] = value
	}
}

// run follows one command, and reports whether it could.
func (b *siteBoot) run(words []string) bool {
	after := func(names ...string) string {
		for i, word := range words[:len(words)-1] {
			if slices.Contains(names, word) {
				return words[i+1]
			}
		}
		return ""
	}
	switch words[0] {
	case "mkdir", "rmdir":
	case "mlnx_qos":
		return b.mlnxQoS(after("-i", "--interface"), after, words)
	case "dcb":
		return len(words) > 5 && b.dcbSet(words[4], words[1]+" "+words[2], words[5:])
	case "cma_roce_tos":
		b.put(rdmaPath(cmp.Or(after("-d"), "mlx5_0"), "tos"), after("-t"))
	case "cma_roce_mode":
		b.put(rdmaPath(cmp.Or(after("-d"), "mlx5_0"), "mode"), after("-m"))
	case "ethtool":
		b.put(netPath(after("-A"), "pause"), "rx "+after("rx")+" tx "+after("tx"))
		if after("rx") == "on" || after("tx") == "on" {
			b.put(netPath(after("-A"), "pfc"), vector{}.String())
		}
	case "ip":
		if netdev := cmp.Or(after("dev"), after("set")); after("mtu") != "" {
			for _, name := range append(b.members(netdev), netdev) {
				b.put(netPath(name, "mtu"), after("mtu"))
			}
		}
	case "echo":
		return len(words) > 3 && b.write(words[len(words)-1], strings.Trim(strings.Join(words[1:len(words)-2], " "), `'"`))
	default:
		return false
	}
	return true
}

var (
	ecnFile  = regexp.MustCompile(`^/sys/class/net/([^/]+)/ecn/(roce_[nr]p)/(enable/)?(\w+)$`)
	ccFile   = regexp.MustCompile(`^/sys/kernel/debug/mlx5/([^/]+)/cc_params/(\w+)$`)
	rdmaFile = regexp.MustCompile(`^/sys/(?:kernel/config/rdma_cm|class/infiniband)/([^/]+)/(?:ports/1/default_roce_(tos|mode)|tc/1/traffic_class)$`)
)

func (b *siteBoot) write(file, value string) bool {
	if m := rdmaFile.FindStringSubmatch(file); m != nil {
		b.put(rdmaPath(m[1], cmp.Or(m[2], "tclass")), cmp.Or(roceVersion(value), value))
		return true
	}
	if m := ecnFile.FindStringSubmatch(file); m != nil {
		if m[3] == "" {
			m[2] = "cc"
		}
		b.put(netPath(m[1], m[2], m[4]), value)
		return true
	}
	m := ccFile.FindStringSubmatch(file)
	for _, port := range b.ports() {
		for _, p := range ccWrites {
			if m != nil && m[1] == b.fact(port, "pci") && m[2] == p.debugfs {
				b.put(netPath(port, "cc", p.name), value)
			}
		}
	}
	return m != nil
}

// store keeps a port's edited DCB state. Turning PFC on turns 802.3x pause off.
func (b *siteBoot) store(port string, d dcb) bool {
	if !b.facts.At("net", port, "map").Exists() || !d.pfc.Set || !d.ets.Set || !d.prioTC.Set {
		return false
	}
	b.maps[port] = d.dscp.V
	b.put(netPath(port, "pfc"), flags(d.pfc.V).String())
	b.put(netPath(port, "ets"), d.ets.V.String())
	b.put(netPath(port, "prio_tc"), d.prioTC.V.String())
	if d.pfc.V != 0 {
		b.put(netPath(port, "pause"), pauseOff)
	}
	return true
}

func (b *siteBoot) mlnxQoS(port string, option func(...string) string, words []string) bool {
	// Each option has one value; any other form is not followed.
	if len(words)%2 == 0 || slices.ContainsFunc(words, func(w string) bool { return strings.Contains(w, "=") }) {
		return false
	}
	if cable := option("--cable_len"); cable != "" {
		b.put(netPath(port, "cable"), cable)
		b.put(netPath(port, "pfc"), vector{}.String())
	}
	if pfc := option("--pfc", "-f"); pfc != "" {
		b.put(netPath(port, "pfc"), pfc)
	}
	if classes := option("--prio_tc", "-p"); classes != "" {
		b.put(netPath(port, "prio_tc"), classes)
	}
	d := b.pending(port)
	if tsa := strings.Split(option("--tsa", "-s"), ","); len(tsa) == 8 {
		weights := parseVector(option("--tcbw", "-t"), 0, 100)
		for tc := range tsa {
			d.ets.V[tc] = schedule(tsa[tc], weights.V[tc])
		}
	}
	switch trust := option("--trust"); {
	case trust == "pcp":
		d.dscp.V = emptyMap()
	case trust == "dscp" && d.dscp.V.entries() == 0:
		d.dscp.V = defaultMap()
	}
	if entry := option("--dscp2prio"); entry != "" {
		parts := strings.Split(entry, ",")
		if len(parts) != 3 || parts[0] != "set" || !d.dscp.V.put(parts[1], parts[2]) {
			return false
		}
	}
	return b.store(port, d)
}

func (m *dscpMap) put(dscpText, prioText string) bool {
	dscp, ok := qos.ParseDSCP(dscpText)
	prio := number(prioText).Or(-1)
	if ok = ok && prio >= 0 && prio < 8; ok {
		m[dscp] = prio
	}
	return ok
}

func (b *siteBoot) dcbSet(port, verb string, words []string) bool {
	switch verb {
	case "dcbx set", "buffer set":
		return true
	case "pfc set", "ets set", "app add", "app replace":
	default:
		return false
	}
	d, table := b.pending(port), ""
	var tsa, weights [8]string
	for _, word := range words {
		key, value, isPair := strings.Cut(word, ":")
		switch {
		case table == "delay":
			b.put(netPath(port, "cable"), word)
			table = ""
		case !isPair:
			table = word
		case table == "dscp-prio" && !d.dscp.V.put(key, value):
			return false
		}
		for i := range 8 {
			if !isPair || key != "all" && key != strconv.Itoa(i) {
				continue
			}
			switch table {
			case "prio-pfc":
				if d.pfc.V &^= qos.Prios(i); value == "on" {
					d.pfc.V |= qos.Prios(i)
				}
			case "prio-tc":
				d.prioTC.V[i] = number(value).V
			case "tc-tsa":
				tsa[i] = value
			case "tc-bw":
				weights[i] = value
			}
		}
	}
	for tc := range tsa {
		if tsa[tc] != "" {
			d.ets.V[tc] = schedule(tsa[tc], number(weights[tc]).V)
		}
	}
	return b.store(port, d)
}
