package connectx

import (
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
)

// The transmission selection algorithms.
const (
	tsaVendor = "vendor"
	tsaStrict = "strict"
	tsaETS    = "ets"
)

// The DCB_CAP_DCBX_* flags of linux/dcbnl.h.
const (
	dcbxHost = 1 << iota
	dcbxManaged
	dcbxCEE
	dcbxIEEE
	dcbxStatic
)

const (
	totalBuffer = 262016 // bytes, as on a ConnectX-5
	defaultMTU  = 1500
	maxMTU      = 9978
)

type ets struct {
	prioTC, weight [8]int
	tsa            [8]string
}

type buffers struct{ ofPrio, size [8]int }

// netdev is a network interface: a NIC's, a bond, the management port or loopback.
type netdev struct {
	name, mac string
	index     int
	address   [4]byte // zero for none
	// pointToPoint puts the address in a /31, not a /24.
	pointToPoint bool
	mtu          int
	down         bool
	nic          *nic
	members      []*nic
	master       *netdev
}

// nic is one ConnectX port, which is also one PCI function. Its setters follow mlx5's en_dcbnl.c.
type nic struct {
	netdev
	host *host
	bus  int
	rdma *rdmaDevice
	// current and next hold the firmware values that are not the default.
	current, next map[string]int

	// dscpMap is the card's own map. apps is the kernel's APP table, newest first: the port trusts
	// DSCP while that has an entry.
	dscpMap [64]uint8
	apps    []int
	settings
}

// settings is what a driver load resets.
type settings struct {
	dcbx, cable      int
	pfc, np, rp      uint8
	rxPause, txPause bool
	ets              ets
	rateLimit        [8]int // Gb/s
	buffers          buffers
	manualBuffers    bool
	cc               [len(ccParams)]int
}

// rdmaDevice belongs to one NIC, or to all members of a bond.
type rdmaDevice struct {
	name   string
	nics   []*nic
	netdev *netdev // whose addresses fill the GID table
	cmToS  int
	cmV1   bool
	forced int // traffic class, or -1
}

func (n *nic) bdf() string       { return "0000:" + hex.EncodeToString([]byte{byte(n.bus & 0xff)}) + ":00.0" }
func (n *nic) trustsDSCP() bool  { return len(n.apps) > 0 }
func (n *nic) pauses(p int) bool { return n.pfc>>p&1 == 1 }

// powerOn resets what a driver load leaves alone.
func (n *nic) powerOn() {
	n.apps = nil
	for dscp := range uint8(64) {
		n.dscpMap[dscp] = dscp >> 3
	}
}

// load is a driver load. What the sources do not say survives one is reset.
func (n *nic) load() {
	mask := uint8(n.firmware(n.current, prioMask) & 0xff)
	n.settings = settings{
		dcbx: dcbxHost | dcbxCEE | dcbxIEEE, cable: 7, rxPause: true, txPause: true, np: mask, rp: mask,
		ets:     ets{prioTC: [8]int{1, 0, 2, 3, 4, 5, 6, 7}},
		buffers: buffers{size: [8]int{totalBuffer}},
	}
	if n.firmware(n.current, "LLDP_NB_DCBX_P1") == 1 &&
		n.firmware(n.current, "LLDP_NB_RX_MODE_P1") == 2 && n.firmware(n.current, "LLDP_NB_TX_MODE_P1") == 2 {
		n.dcbx &^= dcbxHost
	}
	for tc := range 8 {
		n.ets.tsa[tc], n.ets.weight[tc] = tsaVendor, 100
	}
	for i, p := range ccParams {
		if n.cc[i] = p.initial; p.sysfs != "" {
			n.cc[i] = n.firmware(n.current, p.firmwareName())
		}
	}
	if n.trustsDSCP() {
		n.apps = nil
		for dscp := range 64 {
			n.apps = append(n.apps, 63-dscp)
		}
	}
	if n.mtu, n.down = defaultMTU, false; n.master != nil {
		n.mtu = n.master.mtu
	}
	n.rdma.cmToS, n.rdma.cmV1, n.rdma.forced = 0, false, -1
}

func (n *nic) setDCBX(mode int) error {
	switch {
	case mode == 0:
		n.dcbx &^= dcbxHost
	case mode&dcbxManaged != 0 || mode&dcbxHost == 0:
		return errInvalid
	default:
		n.dcbx = mode
	}
	return nil
}

// setPFC bounces the link if the vector changes, and ignores a cable length that is out of range.
func (n *nic) setPFC(vector uint8, cable int) {
	if cable > 0 && cable < 1000 {
		n.cable = cable
	}
	if vector == n.pfc {
		return
	}
	n.pfc = vector
	n.host.disrupt(sim.Flap, n.name)
	if vector != 0 {
		n.rxPause, n.txPause = false, false
	}
	if n.manualBuffers {
		return
	}
	if n.buffers = (buffers{size: [8]int{totalBuffer}}); vector != 0 {
		n.buffers.size = [8]int{130944, 130944}
		for p := range 8 {
			n.buffers.ofPrio[p] = bit(n.pauses(p))
		}
	}
}

// setPause silently clears PFC when global pause comes on.
func (n *nic) setPause(rx, tx bool) {
	if rx || tx {
		n.setPFC(0, 0)
	}
	n.rxPause, n.txPause = rx, tx
}

func (n *nic) hasApp(dscp, prio int) bool {
	return slices.Contains(n.apps, dscp) && int(n.dscpMap[dscp]) == prio
}

func (n *nic) addApp(dscp, prio int) {
	if !n.trustsDSCP() {
		n.host.disrupt(sim.Loss, n.name) // a change of trust resets the channels
	}
	n.apps = slices.Insert(slices.DeleteFunc(n.apps, func(d int) bool { return d == dscp }), 0, dscp)
	n.dscpMap[dscp] = uint8(prio & 7)
}

// deleteApp sends the DSCP to priority 0, not back to its default.
func (n *nic) deleteApp(dscp, prio int) error {
	if !n.hasApp(dscp, prio) {
		return errNoEntry
	}
	n.apps = slices.DeleteFunc(n.apps, func(d int) bool { return d == dscp })
	n.dscpMap[dscp] = 0
	if !n.trustsDSCP() {
		n.host.disrupt(sim.Loss, n.name)
	}
	return nil
}

func (n *nic) flushApps() {
	for _, dscp := range slices.Clone(n.apps) {
		_ = n.deleteApp(dscp, int(n.dscpMap[dscp])) // it is in the table
	}
}

// trustDSCP writes the 64 default entries, unless the port trusts DSCP already.
func (n *nic) trustDSCP() {
	if !n.trustsDSCP() {
		for dscp := range 64 {
			n.addApp(dscp, dscp>>3)
		}
	}
}

// setETS needs the ETS weights to total 100. Strict and vendor classes read back a weight of 100.
func (n *nic) setETS(e ets) error {
	total := 0
	for tc, tsa := range e.tsa {
		if tsa == tsaETS {
			total += e.weight[tc]
		} else {
			e.weight[tc] = 100
		}
	}
	if total != 100 && slices.Contains(e.tsa[:], tsaETS) {
		return errInvalid
	}
	n.ets = e
	return nil
}

func (n *nic) setBuffers(b buffers) error {
	if sum(b.size) > totalBuffer {
		return errInvalid
	}
	n.manualBuffers = n.manualBuffers || b != n.buffers
	n.buffers = b
	return nil
}

func sum(values [8]int) (total int) {
	for _, v := range values {
		total += v
	}
	return total
}

// setMTU carries a bond's MTU to its members.
func (d *netdev) setMTU(mtu int) error {
	if mtu < 68 || mtu > maxMTU {
		return errInvalid
	}
	for _, member := range d.members {
		_ = member.setMTU(mtu) // the same range
	}
	if d.nic != nil && d.mtu != mtu {
		d.nic.host.disrupt(sim.Flap, d.name)
	}
	d.mtu = mtu
	return nil
}

// speed is in Mb/s, and zero without a link.
func (d *netdev) speed() (speed int) {
	switch {
	case d.down:
	case d.nic != nil:
		if link := d.nic.host.box.Link(d.name); link.Up {
			speed = link.Speed
		}
	case d.members != nil:
		for _, member := range d.members {
			speed += member.speed()
		}
	default:
		speed = 1000
	}
	return speed
}

func (d *netdev) up() bool { return d.speed() > 0 }

func (d *netdev) ipv4() string {
	return fmt.Sprintf("%d.%d.%d.%d", d.address[0], d.address[1], d.address[2], d.address[3])
}

// gid returns an entry of the GID table: v1 then v2 of the link-local address, then of the IPv4 one.
func (r *rdmaDevice) gid(index int) (gid string, v2, ok bool) {
	a, m := r.netdev.address, r.netdev.mac
	switch index {
	case 0, 1:
		return "fe80:0000:0000:0000:268a:" + m[6:8] + "ff:fe" + m[9:11] + ":" + m[12:14] + m[15:17], index == 1, true
	case 2, 3:
		return fmt.Sprintf("0000:0000:0000:0000:0000:ffff:%x:%x", a[:2], a[2:]), index == 3, true
	}
	return "0000:0000:0000:0000:0000:0000:0000:0000", false, false
}

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
