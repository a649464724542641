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
	host           // as it runs
	units []string // the jobs
	// touched holds the DCB state of each port that they touch, and named the ports whose classes they set.
	touched map[string]*dcb
	named   map[string]bool
	// written holds the other values that they set.
	written conf.Tree
	// opaque means that a job has variables, conditions or commands that cannot be followed.
	opaque bool
	// unsound means that a job has failed, or that no udev rule runs it again after a driver reload.
	unsound bool
}

var factorySettings = sync.OnceValue(func() conf.Tree { return blank([]string{anyPort}, true).Settings })

func (h host) siteBoot() siteBoot {
	b := siteBoot{host: h, units: h.facts.At("site").Keys()}
	if b.units == nil {
		return b
	}
	b.touched, b.named, b.written = map[string]*dcb{}, map[string]bool{}, conf.Tree{}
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

// pending is a port's DCB state as the lines so far leave it. It has the parts that the host shows.
func (b *siteBoot) pending(port string) *dcb {
	if b.touched[port] == nil {
		shown := func(key string) bool { return b.setting(port, key) != "" }
		b.touched[port] = &dcb{
			pfc: qos.If(qos.PrioSet(0), shown("pfc")), prioTC: qos.If(factoryPrioTC, shown("prio_tc")), ets: qos.If(factoryETS, shown("ets")),
			dscp: qos.If(emptyMap(), b.facts.At("net", port, "map").Exists()),
		}
	}
	return b.touched[port]
}

// persistent compares the outcome with what is running on the ports that the jobs name.
func (b siteBoot) persistent(running host) qos.Opt[bool] {
	if b.units == nil || b.unsound {
		return qos.Some(false)
	}
	if b.opaque {
		return qos.Opt[bool]{}
	}
	var netdevs, devs []string
	for port := range b.named {
		if running.dcb(port) != *b.touched[port] {
			return qos.Some(false)
		}
		netdevs, devs = append(netdevs, running.stack(port)...), append(devs, running.rdma(port))
	}
	factory := factorySettings()
	for at, value := range running.Settings {
		area, rest, _ := at.Cut()
		name, rest, _ := rest.Cut()
		var booted string
		switch key, _, _ := rest.Cut(); {
		case area == "rdma" && slices.Contains(devs, name):
			booted = factory.Get("rdma", "mlx5_0", key)
		case area != "net" || key == "dscp" || key == "pfc" || key == "ets" || key == "prio_tc" || !slices.Contains(netdevs, name):
			continue
		case key == "mtu" || key == "dcbx": // those come from the network manager and the firmware
			booted = value
		default:
			booted = cmp.Or(factory[factoryPort+rest], value)
		}
		if written, ok := b.written[at]; ok {
			booted = written
		}
		if booted != value {
			return qos.Some(false)
		}
	}
	return qos.If(true, running.Facts[factRoot] != "no")
}

var factoryPort = netPath(anyPort, "")

func (b *siteBoot) put(at conf.Path, value string) { b.written[at] = value }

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
			b.pending(after("-A")).pfc.V = 0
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

// name marks a port whose DCB state a line has set, if the host shows all of it. Turning PFC on turns 802.3x pause off.
func (b *siteBoot) name(port string) bool {
	d := b.pending(port)
	if !d.dscp.Set || !d.pfc.Set || !d.ets.Set || !d.prioTC.Set {
		return false
	}
	if b.named[port] = true; d.pfc.V != 0 {
		b.put(netPath(port, "pause"), pauseOff)
	}
	return true
}

func (b *siteBoot) mlnxQoS(port string, option func(...string) string, words []string) bool {
	// Each option has one value; any other form is not followed.
	if len(words)%2 == 0 || slices.ContainsFunc(words, func(w string) bool { return strings.Contains(w, "=") }) {
		return false
	}
	d := b.pending(port)
	if cable := option("--cable_len"); cable != "" {
		b.put(netPath(port, "cable"), cable)
		d.pfc.V = 0
	}
	if pfc := option("--pfc", "-f"); pfc != "" && d.pfc.Set {
		d.pfc = parseFlags(pfc)
	}
	if classes := option("--prio_tc", "-p"); classes != "" && d.prioTC.Set {
		d.prioTC = parseVector(classes, 0, 7)
	}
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
	return b.name(port)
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
	return b.name(port)
}
