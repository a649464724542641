package connectx

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
)

const (
	configfs = "/sys/kernel/config/rdma_cm"
	debugfs  = "/sys/kernel/debug"
	pciRoot  = "devices/pci0000:00/"
	// gidTableSize is smaller than a card's, to keep a walk of the table cheap.
	gidTableSize    = 16
	firmwareVersion = "28.43.1014"
	boardID         = "MT_0000000838"
)

func attribute(read func() string) *node {
	return &node{mode: 0o444, read: func() (string, error) { return read() + "\n", nil }}
}

// number is an attribute that holds an integer, writable if set is not nil.
func number(get func() int, set func(int) error) *node {
	n := attribute(func() string { return strconv.Itoa(get()) })
	if set != nil {
		n.mode, n.write = 0o644, func(text string) error {
			v, err := strconv.ParseInt(strings.TrimSuffix(text, "\n"), 0, 64)
			if err != nil {
				return errInvalid
			}
			return set(int(v))
		}
	}
	return n
}

func failing(err error) *node {
	return &node{mode: 0o444, read: func() (string, error) { return "", err }}
}

// forgetKernelFiles frees the generated trees, which are rebuilt on demand.
func (h *host) forgetKernelFiles() {
	for _, n := range h.generated {
		n.kids = nil
	}
}

func (h *host) sysfs() entries {
	nets, devices, pci, byAddress, virtual, debug := entries{}, entries{}, entries{}, entries{}, entries{}, entries{}
	for _, d := range h.netdevs {
		nets[d.name] = symlink("../../" + d.sysPath())
		if d.nic == nil {
			virtual[d.name] = lazy(func() entries { return h.netFiles(d) })
		}
	}
	for _, n := range h.nics {
		pci[n.bdf()] = lazy(n.pciFiles)
		byAddress[n.bdf()] = symlink("../../../" + pciRoot + n.bdf())
		debug[n.bdf()] = dir(entries{"cc_params": lazy(n.debugFiles)})
	}
	for _, r := range h.rdmas {
		devices[r.name] = symlink("../../" + r.sysPath())
	}
	core := entries{}
	if h.doca() {
		core["version"] = fixed(h.driverVersion())
	}
	return entries{
		"class":   dir(entries{"net": dir(nets), "infiniband": dir(devices)}),
		"devices": dir(entries{"pci0000:00": dir(pci), "virtual": dir(entries{"net": dir(virtual)})}),
		"bus":     dir(entries{"pci": dir(entries{"devices": dir(byAddress), "drivers": dir(entries{"mlx5_core": dir(entries{})})})}),
		"module": dir(entries{
			"mlx5_core": dir(core), "mlx5_ib": dir(entries{}), "rdma_cm": dir(entries{}),
			"ib_core": dir(entries{"parameters": dir(entries{"netns_mode": fixed("Y")})}),
		}),
		"kernel": dir(entries{
			"config":   dir(entries{"rdma_cm": dir(h.configfs)}),
			"debug":    {mode: fs.ModeDir | 0o700, kids: entries{"mlx5": dir(debug)}},
			"security": dir(entries{"lockdown": fixed(pick(h.lockedDown(), "none [integrity]", "[none] integrity") + " confidentiality")}),
		}),
	}
}

func (d *netdev) sysPath() string {
	if d.nic == nil {
		return "devices/virtual/net/" + d.name
	}
	return pciRoot + d.nic.bdf() + "/net/" + d.name
}

func (r *rdmaDevice) sysPath() string { return pciRoot + r.nics[0].bdf() + "/infiniband/" + r.name }

func (n *nic) pciFiles() entries {
	files := entries{
		"vendor": fixed("0x15b3"), "device": fixed("0x1021"), "numa_node": fixed(strconv.Itoa(n.bus & 1)),
		"current_link_speed": fixed("32.0 GT/s PCIe"), "max_link_speed": fixed("32.0 GT/s PCIe"),
		"current_link_width": fixed("16"), "max_link_width": fixed("16"),
		"sriov_numvfs": fixed("0"), "sriov_totalvfs": fixed(strconv.Itoa(n.firmware(n.current, "NUM_OF_VFS"))),
		"uevent": fixed("DRIVER=mlx5_core\nPCI_ID=15B3:1021\nPCI_SLOT_NAME=" + n.bdf()),
		"driver": symlink("../../../bus/pci/drivers/mlx5_core"),
		"net":    dir(entries{n.name: lazy(func() entries { return n.host.netFiles(&n.netdev) })}),
	}
	if n.rdma.nics[0] == n {
		files["infiniband"] = dir(entries{n.rdma.name: lazy(n.rdma.files)})
	}
	return files
}

func (h *host) netFiles(d *netdev) entries {
	files := entries{
		"address": fixed(d.mac), "ifindex": fixed(strconv.Itoa(d.index)), "dev_port": fixed("0"),
		"type": fixed(pick(d.name == "lo", "772", "1")),
		"mtu":  number(func() int { return d.mtu }, d.setMTU),
		"flags": attribute(func() string { // IFF_MULTICAST, IFF_SLAVE, IFF_MASTER, IFF_BROADCAST, IFF_UP
			return fmt.Sprintf("%#x", 0x1002|0x800*bit(d.master != nil)|0x400*bit(d.members != nil)|bit(!d.down))
		}),
		"operstate": attribute(func() string { return pick(d.up(), "up", "down") }),
		"carrier":   number(func() int { return bit(d.up()) }, nil),
		"speed":     attribute(func() string { return pick(d.up(), strconv.Itoa(d.speed()), "-1") }),
	}
	if d.master != nil {
		files["master"] = symlink("../../../../virtual/net/" + d.master.name)
		files["bonding_slave"] = dir(entries{"mii_status": files["operstate"]})
	}
	if d.members != nil {
		var names []string
		for _, member := range d.members {
			names = append(names, member.name)
			files["lower_"+member.name] = symlink("../../../../" + member.sysPath())
		}
		files["bonding"] = dir(entries{"slaves": fixed(strings.Join(names, " ")), "mode": fixed("802.3ad 4"), "xmit_hash_policy": fixed("layer3+4 1")})
	}
	if n := d.nic; n != nil {
		files["device"] = symlink("../../../" + n.bdf())
		files["phys_port_name"] = fixed("p0")
		files["carrier_changes"] = attribute(func() string { return fmt.Sprint(1 + 2*h.box.Counters(n.name).Flaps) })
		files["carrier_down_count"] = attribute(func() string { return fmt.Sprint(h.box.Counters(n.name).Flaps) })
		if h.doca() {
			files["ecn"] = lazy(func() entries { return entries{"roce_np": n.ecnFiles("np", &n.np), "roce_rp": n.ecnFiles("rp", &n.rp)} })
		}
	}
	return files
}

func (n *nic) ccFile(i int) *node {
	return number(func() int { return n.cc[i] }, func(v int) error { return n.setCC(i, v) })
}

func (n *nic) ecnFiles(side string, mask *uint8) *node {
	enable := entries{}
	for p := range 8 {
		enable[strconv.Itoa(p)] = number(func() int { return int(*mask >> p & 1) }, func(v int) error {
			if v != 0 && v != 1 {
				return errInvalid
			}
			*mask = *mask&^(1<<p) | uint8(v&1)<<p
			return nil
		})
	}
	files := entries{"enable": dir(enable)}
	for i, p := range ccParams {
		if p.sysfs != "" && p.side() == side {
			files[p.sysfs] = n.ccFile(i)
		}
	}
	return dir(files)
}

func (n *nic) debugFiles() entries {
	files := entries{}
	for i, p := range ccParams {
		f := n.ccFile(i)
		if f.mode = 0o600; n.host.lockedDown() {
			f.read = failing(errNotPermitted).read
		}
		files[p.debugfs] = f
	}
	return files
}

func gidType(v2 bool) string { return pick(v2, "RoCE v2", "IB/RoCE v1") }

// gidFiles lists the GID table, or an attribute of it. An unused entry has none.
func (r *rdmaDevice) gidFiles(attribute func(v2 bool) string) *node {
	return lazy(func() entries {
		files, unused := make(entries, gidTableSize), failing(errInvalid)
		for i := range gidTableSize {
			switch gid, v2, used := r.gid(i); {
			case attribute == nil:
				files[strconv.Itoa(i)] = fixed(gid)
			case used:
				files[strconv.Itoa(i)] = fixed(attribute(v2))
			default:
				files[strconv.Itoa(i)] = unused
			}
		}
		return files
	})
}

func (r *rdmaDevice) counterFiles() entries {
	rows := hwCounters(sim.RDMACounters{})
	files := make(entries, len(rows)+1)
	files["lifespan"] = fixed("10")
	for i, row := range rows {
		files[row.name] = attribute(func() string { return strconv.FormatUint(r.counters()[i].value, 10) })
	}
	return files
}

func (r *rdmaDevice) files() entries {
	first := r.nics[0]
	files := entries{
		"device": symlink("../../../" + first.bdf()), "fw_ver": fixed(firmwareVersion), "board_id": fixed(boardID),
		"hca_type": fixed("MT4129"), "node_type": fixed("1: CA"),
		"ports": dir(entries{"1": dir(entries{
			"link_layer": fixed("Ethernet"), "hw_counters": lazy(r.counterFiles),
			"gids":       r.gidFiles(nil),
			"gid_attrs":  dir(entries{"types": r.gidFiles(gidType), "ndevs": r.gidFiles(func(bool) string { return r.netdev.name })}),
			"state":      attribute(func() string { return pick(r.netdev.up(), "4: ACTIVE", "1: DOWN") }),
			"phys_state": attribute(func() string { return pick(r.netdev.up(), "5: LinkUp", "3: Disabled") }),
			"rate":       attribute(func() string { return fmt.Sprintf("%d Gb/sec (4X NDR)", first.speed()/1000) }),
			"counters": dir(entries{ // port_xmit_data counts words of four bytes
				"port_xmit_data": attribute(func() string { return fmt.Sprint(r.totals().TxBytes / 4) }),
			}),
		})}),
	}
	if first.host.doca() {
		files["tc"] = dir(entries{"1": dir(entries{"traffic_class": r.trafficClassFile()})})
	}
	return files
}

// trafficClassFile reads as empty while unset. Per-address rules are not emulated.
func (r *rdmaDevice) trafficClassFile() *node {
	f := number(nil, func(v int) error {
		if v > 255 {
			return errInvalid
		}
		r.forced = max(v, -1)
		return nil
	})
	f.read = func() (string, error) {
		return pick(r.forced < 0, "", fmt.Sprintf("Global tclass=%d\n", r.forced)), nil
	}
	return f
}

func (r *rdmaDevice) setToS(tos int) error {
	if tos < 0 || tos > 255 {
		return errInvalid
	}
	r.cmToS = tos
	return nil
}

// openConfigfs is mkdir in rdma_cm. The values belong to the device, so they survive rmdir.
func (h *host) openConfigfs(name string) error {
	r := h.rdmaNamed(name)
	if r == nil {
		return errNoDevice
	}
	mode := attribute(func() string { return gidType(!r.cmV1) })
	mode.mode, mode.write = 0o644, func(text string) error {
		text = strings.TrimSuffix(text, "\n")
		if text != gidType(true) && text != gidType(false) {
			return errInvalid
		}
		r.cmV1 = text == gidType(false)
		return nil
	}
	h.configfs[name] = dir(entries{"ports": dir(entries{"1": dir(entries{
		"default_roce_mode": mode, "default_roce_tos": number(func() int { return r.cmToS }, r.setToS),
	})})})
	return nil
}

func (h *host) procfs() entries {
	return entries{
		"sys": dir(entries{"kernel": dir(entries{
			"hostname": fixed(h.box.Setup.Name), "osrelease": fixed(kernelRelease),
			"random": dir(entries{"boot_id": attribute(func() string {
				return fmt.Sprintf("%08x-0000-4000-8000-%012x", h.box.Setup.Index, h.boots)
			})}),
		})}),
		"cmdline": fixed("BOOT_IMAGE=/vmlinuz-" + kernelRelease + " ro"),
		"mounts":  fixed("sysfs /sys sysfs rw 0 0\nconfigfs /sys/kernel/config configfs rw 0 0\ndebugfs /sys/kernel/debug debugfs rw 0 0"),
	}
}
