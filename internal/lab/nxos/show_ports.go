package nxos

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lossless-fabric/lossless/internal/lab/sim"
	"github.com/lossless-fabric/lossless/internal/lab/sim/cli"
)

// portState is a port's or port-channel's configuration together with its cable.
type portState struct {
	*port
	name  string
	lines cli.Tree
	// link is up only if the port is also enabled.
	link     sim.Link
	counters sim.Counters
}

func (d *nexus) state(name string) portState {
	p := portState{port: d.asic.ports[name], name: name, lines: d.running.Under("interface " + name)}
	if isPhysical(name) {
		p.link, p.counters = d.box.Link(name), d.box.Counters(name)
	}
	for _, member := range d.members(name) {
		if m := d.state(member); m.link.Up {
			p.link.Up, p.link.Speed, p.link.Peer = true, p.link.Speed+m.link.Speed, m.link.Peer
			p.link.PeerIsHost = m.link.PeerIsHost
		}
	}
	p.link.Up = p.link.Up && p.up
	return p
}

func (d *nexus) channels() (names []string) {
	for _, n := range d.running {
		if name := lastWord(n.Line); n.Starts("interface") && isChannel(name) {
			names = append(names, name)
		}
	}
	return names
}

// states returns the ports that a command names, or else all.
func (d *nexus) states(c cli.Call, all ...[]string) (list []portState, err error) {
	names := slices.Concat(all...)
	if c.Arg("ports") != "" {
		names = strings.Split(c.Arg("ports"), ",")
	}
	list = make([]portState, 0, len(names))
	for _, name := range names {
		if d.asic.ports[name] == nil {
			return nil, errArgument
		}
		list = append(list, d.state(name))
	}
	return list, nil
}

func either(test bool, yes, no string) string {
	if test {
		return yes
	}
	return no
}

func (p portState) pauses() (rx, tx uint64) {
	for _, c := range p.counters.Prio {
		rx, tx = rx+c.RxPause, tx+c.TxPause
	}
	return rx, tx
}

func (p portState) layer() string {
	return either(p.switched, cmp.Or(p.lines.Value("switchport mode"), "access"), "routed")
}

func (s *session) showInterfaces(c cli.Call) error {
	ports, err := s.d.states(c, s.d.asic.physical, s.d.channels())
	rows := make([]object, len(ports))
	for i, p := range ports {
		rows[i] = s.showInterface(p)
	}
	s.json = table("interface", rows...)
	return err
}

func (s *session) showInterface(p portState) object {
	state, admin := either(p.link.Up, "up", "down"), either(p.up, "up", "down")
	row := object{str("interface", p.name), str("state", state)}
	s.printf("%s is %s", p.name, state)
	if !p.link.Up {
		reason := either(p.up, "Link not connected", "Administratively down")
		s.printf(" (%s)", reason)
		row = append(row, str("state_rsn_desc", reason))
	}
	s.printf("\nadmin state is %s,%s\n", admin, either(isPhysical(p.name), " Dedicated Interface", ""))
	if p.channel != "" {
		s.printf("  Belongs to %s\n", short(p.channel))
		row = append(row, str("eth_bundle", short(p.channel)))
	}
	if text := p.lines.Value("description"); text != "" {
		s.printf("  Description: %s\n", text)
		row = append(row, str("desc", text))
	}
	if address := p.lines.Value("ip address"); address != "" {
		s.printf("  Internet Address is %s\n", address)
	}
	var rxDrops, txDrops uint64
	for i := range p.counters.Prio {
		rxDrops, txDrops = rxDrops+p.counters.Prio[i].RxDrops, txDrops+p.counters.Queue[i].Drops
	}
	n, speed := p.counters, either(p.link.Up, fmt.Sprint(p.link.Speed/1000, " Gb/s"), "auto-speed")
	s.printf("  MTU %d bytes, BW %d Kbit , DLY 10 usec\n", p.mtu, p.link.Speed*1000)
	if p.switched {
		s.printf("  Port mode is %s\n", p.layer())
	}
	s.printf("  full-duplex, %s\n  Input flow-control is off, output flow-control is off\n  %d interface resets\n", speed, n.Flaps)
	s.printf("  RX\n    %d input packets  %d bytes\n    0 runts  0 giants  %d CRC  0 no buffer\n", n.RxBytes/4096, n.RxBytes, n.CRCErrors)
	s.printf("    %d input error  0 short frame  0 overrun   0 underrun  0 ignored\n    0 input with dribble  %d input discard\n    0 Rx pause\n", n.CRCErrors, rxDrops)
	s.printf("  TX\n    %d output packets  %d bytes\n    0 lost carrier  0 no carrier  0 babble  %d output discard\n    0 Tx pause\n\n", n.TxBytes/4096, n.TxBytes, txDrops)
	return append(row, str("admin_state", admin), str("eth_mtu", strconv.Itoa(p.mtu)), fmt.Sprint(`"eth_bw": `, p.link.Speed*1000),
		str("eth_mode", p.layer()), str("eth_duplex", "full"), str("eth_speed", speed), str("eth_in_flowctrl", "off"), str("eth_out_flowctrl", "off"),
		num("eth_reset_cntr", n.Flaps), num("eth_inbytes", n.RxBytes), num("eth_crc", n.CRCErrors), num("eth_inerr", n.CRCErrors),
		num("eth_indiscard", rxDrops), num("eth_inpause", 0), num("eth_outbytes", n.TxBytes), num("eth_outdiscard", txDrops), num("eth_outpause", 0))
}

var rule80 = strings.Repeat("-", 80) + "\n"

func (s *session) showStatus(c cli.Call) error {
	const row = "%-13s %-18.18s %-9s %-9s %-7s %-7s %s\n"
	ports, err := s.d.states(c, s.d.asic.physical, s.d.channels())
	s.printf("\n"+rule80+row+rule80, "Port", "Name", "Status", "Vlan", "Duplex", "Speed", "Type")
	for _, p := range ports {
		vlan, speed := p.layer(), fmt.Sprint(p.link.Speed/1000, "G")
		if vlan == "access" {
			vlan = cmp.Or(p.lines.Value("switchport access vlan"), "1")
		}
		s.printf(row, short(p.name), cmp.Or(p.lines.Value("description"), "--"), either(p.link.Up, "connected", either(p.up, "notconnec", "disabled")),
			vlan, either(p.link.Up, "full", "auto"), either(p.link.Up, speed, "auto"), either(isPhysical(p.name), "QSFP-"+speed+"-PCC", "--"))
	}
	return err
}

func (s *session) showBrief(c cli.Call) error {
	ports, err := s.d.states(c, s.d.asic.physical)
	s.printf("\n%sEthernet      VLAN    Type Mode   Status  Reason                   Speed     Port\n%-77sCh #\n%s", rule80, "Interface", rule80)
	for _, p := range ports {
		vlan := cmp.Or(p.lines.Value("switchport access vlan"), p.lines.Value("switchport trunk native vlan"), "1")
		s.printf("%-13s %-7s eth  %-6s %-7s %-24s %6s(D) %s\n", short(p.name), either(p.switched, vlan, "--"), p.layer(),
			either(p.link.Up, "up", "down"), either(p.link.Up, "none", either(p.up, "Link not connected", "Administratively down")),
			either(p.link.Up, fmt.Sprint(p.link.Speed/1000, "G"), "auto"), cmp.Or(strings.TrimPrefix(p.channel, "port-channel"), "--"))
	}
	return err
}

// perModule groups rows as the line cards answer.
func (d *nexus) perModule(name string, ports []portState, rows []object) object {
	var modules []object
	for _, m := range d.modules() {
		var own []object
		prefix := fmt.Sprintf("Ethernet%d/", m.slot)
		for i := range ports {
			if strings.HasPrefix(ports[i].name, prefix) {
				own = append(own, rows[i])
			}
		}
		if own != nil {
			modules = append(modules, append(object{str("module_number", strconv.Itoa(m.slot))}, table(name, own...)...))
		}
	}
	return table("module", modules...)
}

func (s *session) showPFC(c cli.Call) error {
	ports, err := s.d.states(c, s.d.asic.physical)
	bar := strings.Repeat("=", 60)
	s.printf("%s\nPort               Mode Oper(VL bmap)  RxPPP      TxPPP\n%s\n", bar, bar)
	rows := make([]object, len(ports))
	for i, p := range ports {
		var cos set
		for g := range s.d.queues.groups {
			cos |= s.d.asic.pauses(p.port, g)
		}
		rx, tx := p.pauses()
		admin, oper := strings.ToUpper(p.pfc[:1])+p.pfc[1:], cos != 0 && p.link.Up
		s.printf("%-18s %-4s %-14s %-10d %d\n", p.name, admin, either(oper, fmt.Sprintf("On  (%x)", uint64(cos)), "Off"), rx, tx)
		rows[i] = object{str("if_name_str", p.name), str("admin", admin), str("oper", either(oper, "On", "Off")), num("rx-stats", rx), num("tx-stats", tx)}
		if c.Has("detail") {
			for prio, n := range p.counters.Prio {
				rows[i] = append(rows[i], str("rx_ppp_cos_"+strconv.Itoa(prio), strconv.FormatUint(n.RxPause, 10)),
					str("tx_ppp_cos_"+strconv.Itoa(prio), strconv.FormatUint(n.TxPause, 10)))
			}
		}
	}
	s.json = s.d.perModule("pfc_interface", ports, rows)
	return err
}

// showQueuing has the keys that NX-API clients read; no capture shows the boxes' exact widths.
func (s *session) showQueuing(c cli.Call) error {
	ports, err := s.d.states(c, s.d.asic.physical)
	border := "+" + strings.Repeat("-", 49) + "+\n"
	rows := make([]object, len(ports))
	for i, p := range ports {
		s.printf("\nEgress Queuing for %s [%s]\n", p.name, either(p.ownQueuing, "Interface", "System"))
		groups := make([]object, s.d.queues.groups)
		for g := range groups {
			s.printf("%s|%30s%-19d|\n%s", border, "QOS GROUP ", g, border)
			entries := make([]object, 0, 6)
			stat := func(kind, units string, value uint64) {
				if !s.jsonOnly {
					s.printf("|%27s %s |%15d|\n", kind, units, value)
				}
				entries = append(entries, object{`"eq-stat-type": "` + kind + `", "eq-stat-units": "` + units + `", "eq-uc-stat-value": "` + strconv.FormatUint(value, 10) + `"`})
			}
			q := p.counters.Queue[g]
			stat("Tx", "Pkts", q.TxPackets)
			stat("Tx", "Byts", q.TxBytes)
			stat("WRED/AFD & Tail Drop", "Pkts", q.Drops)
			stat("ECN", "Pkts", q.Marks)
			stat("Q Depth", "Byts", q.Watermark)
			stat("WD & Tail Drop", "Pkts", q.Watchdog)
			groups[g] = append(object{str("eq-qosgrp", strconv.Itoa(g))}, table("qosgrp_egress_stats_entry", entries...)...)
		}
		s.printf("%s", border)
		rows[i] = append(object{str("if_name_str", p.name)}, table("qosgrp_egress_stats", groups...)...)
	}
	s.json = s.d.perModule("queuing_interface", ports, rows)
	return err
}

func (s *session) showChannels(cli.Call) error {
	s.printf("Flags:  D - Down        P - Up in port-channel (members)\n        S - Switched    R - Routed\n        U - Up (port-channel)\n")
	s.printf("%sGroup Port-       Type     Protocol  Member Ports\n      Channel\n%s", rule80, rule80)
	for _, name := range s.d.channels() {
		p, protocol, members := s.d.state(name), "NONE", ""
		for i, member := range s.d.members(name) {
			if i > 0 && i%3 == 0 {
				members = strings.TrimRight(members, " ") + "\n" + strings.Repeat(" ", 37)
			}
			m := s.d.state(member)
			members += fmt.Sprintf("%-12s ", short(member)+either(m.link.Up, "(P)", "(D)"))
			protocol = either(strings.Contains(m.lines.Value("channel-group"), "mode"), "LACP", "NONE")
		}
		s.printf("%-5s %-11s Eth      %-9s %s\n", strings.TrimPrefix(name, "port-channel"),
			short(name)+"("+either(p.switched, "S", "R")+either(p.link.Up, "U", "D")+")", protocol, cmp.Or(strings.TrimRight(members, " "), "--"))
	}
	return nil
}
