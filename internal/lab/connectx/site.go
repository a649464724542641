package connectx

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
)

// The site's own persistence.
const (
	siteScript = "/usr/local/sbin/cluster-roce"
	siteUnit   = "cluster-roce.service"
	siteRule   = "/etc/udev/rules.d/60-cluster-roce.rules"
)

const brownfieldNCCL = `# Cluster defaults. Ask the platform team before you edit.
NCCL_SOCKET_IFNAME=eno1
#NCCL_IB_TC=96
NCCL_IB_TC=106

# Raised after the spine upgrade.
NCCL_IB_TIMEOUT=22
NCCL_IB_QPS_PER_CONNECTION=4
NCCL_DEBUG=WARN
PROFILER_API_KEY=` + sim.PlantedSecret + "\n"

// configure brings a freshly booted host to its starting state.
func (h *host) configure(setup sim.Setup) error {
	switch setup.State {
	case sim.Factory:
	case sim.Brownfield, sim.Compliant:
		h.meetContract(h.nics[:setup.Ports-setup.Spare], setup.State == sim.Brownfield)
	default:
		return fmt.Errorf("no state %q", setup.State)
	}
	if err := h.loadConfig(string(setup.Config)); err != nil {
		return err
	}
	if setup.State != sim.Factory || len(setup.Config) > 0 {
		h.Save()
	}
	return nil
}

func (h *host) meetContract(nics []*nic, brownfield bool) {
	for i, n := range nics {
		n.trustDSCP()
		n.setPFC(1<<3, 0)
		n.ets.tsa = [8]string{tsaETS, tsaETS, tsaETS, tsaETS, tsaETS, tsaETS, tsaStrict, tsaETS}
		n.ets.weight = [8]int{10, 5, 5, 60, 5, 5, 100, 10}
		n.rdma.cmToS = 106
		_ = n.rdma.netdev.setMTU(4200) // in range
		if !brownfield {
			n.ets.prioTC = [8]int{0, 1, 2, 3, 4, 5, 6, 7}
			continue
		}
		n.addApp(10, 2)
		if i == len(nics)-1 {
			n.cable, n.ets.weight = 30, [8]int{5, 5, 10, 65, 5, 5, 100, 5}
		}
	}
	h.putFile(ncclConf, 0o644, pick(brownfield, brownfieldNCCL, "NCCL_IB_TC=106\n"))
}

// Save writes the site's boot script, unit and udev rule so that they restore the running settings.
func (h *host) Save() {
	script := "#!/bin/sh\n# RoCE settings of this node.\n"
	for _, d := range h.netdevs[2:] {
		if d.master == nil && d.mtu != defaultMTU {
			script += fmt.Sprintf("ip link set dev %s mtu %d\n", d.name, d.mtu)
		}
	}
	for _, n := range h.nics {
		script += n.restoreCommands()
	}
	for _, r := range h.rdmas {
		script += r.restoreCommands()
	}
	h.putFile(siteScript, 0o755, script)
	h.putFile(adminUnits+siteUnit, 0o644, "[Unit]\nDescription=Cluster RoCE settings\nBefore=network.target\n\n"+
		"[Service]\nType=oneshot\nExecStart="+siteScript+"\n\n[Install]\nWantedBy=multi-user.target\n")
	h.putFile(siteRule, 0o644, `ACTION=="add", SUBSYSTEM=="net", DRIVERS=="mlx5_core", TAG+="systemd", ENV{SYSTEMD_WANTS}+="`+siteUnit+"\"\n")
	_ = h.enable(siteUnit) // it was just written
	if h.units[lldpad] == active {
		_ = h.enable(lldpad) // without its file there is nothing to keep
	}
}

func join[T int | string | bool](values []T, separator string) string {
	parts := make([]string, len(values))
	for i, v := range values {
		parts[i] = word(v)
	}
	return strings.Join(parts, separator)
}

func word[T int | string | bool](value T) string {
	switch v := any(value).(type) {
	case int:
		return strconv.Itoa(v)
	case string:
		return v
	}
	return fmt.Sprint(value)
}

// pairs writes an array as dcb does: "0:a 1:b".
func pairs[T int | string](values []T) string {
	parts := make([]string, len(values))
	for i, v := range values {
		parts[i] = strconv.Itoa(i) + ":" + word(v)
	}
	return strings.Join(parts, " ")
}

func (n *nic) pfcWords(on, off string) []string {
	words := make([]string, 8)
	for p := range words {
		words[p] = pick(n.pauses(p), on, off)
	}
	return words
}

func (n *nic) priorities() []int {
	prios := make([]int, 64)
	for dscp, prio := range n.dscpMap {
		prios[dscp] = int(prio)
	}
	return prios
}

// restoreCommands set whatever differs from a freshly loaded driver.
func (n *nic) restoreCommands() string {
	fresh := nic{host: n.host, current: n.current, rdma: &rdmaDevice{}}
	fresh.load()
	var b strings.Builder
	line := func(needed bool, format string, args ...any) {
		if needed {
			fmt.Fprintf(&b, strings.ReplaceAll(format, "IF", n.name)+"\n", args...)
		}
	}
	weights := n.ets.weight
	for tc, tsa := range n.ets.tsa {
		weights[tc] *= bit(tsa == tsaETS)
	}
	line(n.master != nil && n.mtu != n.master.mtu, "ip link set dev IF mtu %d", n.mtu)
	line(n.dcbx&dcbxHost != fresh.dcbx&dcbxHost, "dcb dcbx set dev IF%s", pick(n.dcbx&dcbxHost != 0, " host ieee", ""))
	line(!n.rxPause || !n.txPause, "ethtool -A IF rx %s tx %s", onOff(n.rxPause), onOff(n.txPause))
	if n.host.doca() {
		line(n.trustsDSCP(), "mlnx_qos -i IF --trust dscp")
		for dscp, prio := range n.priorities() {
			line(n.trustsDSCP() && prio != dscp>>3, "mlnx_qos -i IF --dscp2prio set,%d,%d", dscp, prio)
		}
		line(n.pfc != 0 || n.cable != fresh.cable, "mlnx_qos -i IF --pfc %s --cable_len %d", join(n.pfcWords("1", "0"), ","), n.cable)
		line(n.ets != fresh.ets, "mlnx_qos -i IF --prio_tc %s --tsa %s --tcbw %s", join(n.ets.prioTC[:], ","), join(n.ets.tsa[:], ","), join(weights[:], ","))
		line(n.rateLimit != fresh.rateLimit, "mlnx_qos -i IF --ratelimit %s", join(n.rateLimit[:], ","))
		for p := range 8 {
			line((n.np^fresh.np)>>p&1 == 1, "echo %d > /sys/class/net/IF/ecn/roce_np/enable/%d", n.np>>p&1, p)
			line((n.rp^fresh.rp)>>p&1 == 1, "echo %d > /sys/class/net/IF/ecn/roce_rp/enable/%d", n.rp>>p&1, p)
		}
	} else {
		line(n.trustsDSCP(), "dcb app replace dev IF dscp-prio %s", pairs(n.priorities()))
		line(n.pfc != 0 || n.cable != fresh.cable, "dcb pfc set dev IF prio-pfc %s delay %d", pairs(n.pfcWords("on", "off")), n.cable)
		line(n.ets != fresh.ets, "dcb ets set dev IF prio-tc %s tc-tsa %s tc-bw %s", pairs(n.ets.prioTC[:]), pairs(n.ets.tsa[:]), pairs(weights[:]))
	}
	line(n.manualBuffers, "dcb buffer set dev IF prio-buffer %s buffer-size %s", pairs(n.buffers.ofPrio[:]), pairs(n.buffers.size[:]))
	for i, p := range ccParams {
		line(n.cc[i] != fresh.cc[i], "echo %d > %s/mlx5/%s/cc_params/%s", n.cc[i], debugfs, n.bdf(), p.debugfs)
	}
	return b.String()
}

func (r *rdmaDevice) restoreCommands() (script string) {
	if r.cmToS != 0 || r.cmV1 {
		script = fmt.Sprintf("mkdir -p %[1]s\necho %[2]d > %[1]s/ports/1/default_roce_tos\necho '%[3]s' > %[1]s/ports/1/default_roce_mode\nrmdir %[1]s\n",
			configfs+"/"+r.name, r.cmToS, gidType(!r.cmV1))
	}
	if r.forced >= 0 {
		script += fmt.Sprintf("echo %d > /sys/class/infiniband/%s/tc/1/traffic_class\n", r.forced, r.name)
	}
	return script
}

func onOff(on bool) string { return pick(on, "on", "off") }
